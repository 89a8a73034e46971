description: For training. Spins, and the spirals and dives that are not spins
vehicle:
  choice:
    - {like: c172, name: trainer, usual_height: 8000 ft, max_descent: 3000 ft/min}
    - {like: glider, name: sailplane, usual_height: 2500 m}
    - {like: f15, name: jet, usual_height: 32000 ft, cruise_speed: 280 kt, usual_bank: 35 deg}
  weights: [3, 1, 1]
start: {heading: {uniform: [0 deg, 360 deg]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 22 %]}
  turbulence: {choice: [none, light]}
pilot: {skill: {uniform: [0.2, 1]}}
sensor:
  type: {choice: [gnss, adsb, ahrs], weights: [5, 1, 2]}
  noise: {log_uniform: [0.3, 3]}
steps:
  - &cruise
    straight: {duration: {log_uniform: [8 s, 90 s]}}
  - shuffle:
      - [spin: {direction: &side {choice: [left, right]}, turns: {uniform: [1.5, 5]}}, *cruise]
      - - orbit: {direction: *side, bank: {uniform: [100 %, 170 %]}, descend: {uniform: [50 %, 190 %]}}
        - *cruise
      - [turn: {direction: *side, angle: {uniform: [30 deg, 180 deg]}}, *cruise]
