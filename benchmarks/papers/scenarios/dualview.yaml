description: Climbs, descents, turns and loiters of every length, by many aircraft, pilots and sensors, all over the Earth
vehicle:
  choice:
    - {like: c172, name: tourer, usual_height: 5000 ft, max_climb: 2200 ft/min, max_descent: 1800 ft/min}
    - {like: b737, name: liner, usual_height: 15000 ft, max_climb: 7000 ft/min, max_descent: 3500 ft/min}
    - {like: f14, name: fighter, usual_height: 16000 ft, usual_bank: 40 deg}
    - {like: drone, name: model, usual_height: 600 m, max_climb: 7 m/s, max_descent: 6 m/s}
    - {like: glider, name: sailplane, usual_height: 1800 m, max_climb: 7 m/s}
  weights: [3, 4, 2, 1, 1]
start:
  latitude: {uniform: [-70, 70]}
  longitude: {uniform: [-180, 180]}
  heading: {uniform: [0 deg, 360 deg]}
  airspeed: {uniform: [85 %, 108 %]}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 25 %]}
  turbulence: {choice: [none, light, moderate], weights: [3, 3, 1]}
pilot: {skill: {uniform: [0.1, 1]}}
sensor:
  type: {choice: [gnss, adsb, radar, ahrs], weights: [4, 4, 1, 1]}
  noise: {log_uniform: [0.5, 2]}
steps:
  - &cruise
    straight: {duration: {log_uniform: [10 s, 90 s]}}
  - shuffle:
      - &up
        - climb: &slope {by: {log_uniform: [3 %, 35 %]}, rate: {uniform: [50 %, 140 %]}}
        - *cruise
      - *up
      - &down
        - descend: *slope
        - *cruise
      - *down
      - &turn
        - choice:
            - turn:
                direction: &side {choice: [left, right]}
                angle: {uniform: [15 deg, 260 deg]}
                bank: &bank {uniform: [40 %, 120 %]}
            - turn: {direction: *side, angle: &bend {log_uniform: [15 deg, 150 deg]}, bank: *bank}
            - turn: {direction: *side, angle: *bend, bank: *bank, climb: &rate {uniform: [40 %, 90 %]}}
            - turn: {direction: *side, angle: *bend, bank: *bank, descend: *rate}
          weights: [3, 2, 1, 1]
        - *cruise
      - *turn
      - *turn
      - *turn
      - &loiter
        - choice:
            - orbit: {direction: *side, bank: &steady {uniform: [60 %, 120 %]}, turns: {log_uniform: [1, 3]}}
            - orbit: {direction: *side, bank: *steady, turns: {uniform: [1, 2]}, climb: &gently {uniform: [10 %, 50 %]}}
            - hold: {direction: *side, bank: *steady, leg: &leg {log_uniform: [25 s, 120 s]}, laps: {choice: [1, 2, 3], weights: [4, 2, 1]}}
            - hold: {direction: *side, bank: *steady, leg: *leg, laps: {uniform: [1, 2]}, descend: {uniform: [5 %, 30 %]}}
          weights: [3, 1, 3, 1]
        - *cruise
      - *loiter
