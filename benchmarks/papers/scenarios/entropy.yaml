description: A lesson in one of three trainers. Eights, rectangular courses and spins, among maneuvers that resemble them
vehicle:
  choice:
    - {like: c172, name: trainer, usual_height: 7000 ft, max_descent: 3000 ft/min}
    - like: c172
      name: tourer
      usual_height: 7500 ft
      stall_speed: 60 kt
      cruise_speed: 125 kt
      max_speed: 165 kt
      max_mach: 0.3
      max_descent: 3000 ft/min
      usual_bank: 27 deg
      ceiling: 17500 ft
      spin: {rotation: 100 deg/s, sink: 45 m/s, recovery_height: 700 ft}
    - like: c172
      name: twin
      usual_height: 8000 ft
      stall_speed: 64 kt
      cruise_speed: 140 kt
      max_speed: 185 kt
      max_mach: 0.34
      max_climb: 1200 ft/min
      max_descent: 3000 ft/min
      usual_bank: 30 deg
      ceiling: 18000 ft
      spin: {rotation: 85 deg/s, sink: 50 m/s, recovery_height: 900 ft}
start:
  latitude: {uniform: [-60, 60]}
  longitude: {uniform: [-180, 180]}
  heading: {uniform: [0 deg, 360 deg]}
  airspeed: {uniform: [88 %, 102 %]}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 22 %]}
  turbulence: {choice: [none, light, moderate], weights: [2, 3, 1]}
pilot: {skill: {uniform: [0.1, 1]}}
sensor:
  type: {choice: [ahrs, gnss], weights: [2, 1]}
  rate: 1 Hz
  noise: {log_uniform: [0.5, 2]}
steps:
  - &cruise
    straight: {duration: {log_uniform: [15 s, 120 s]}}
  - shuffle:
      - &lesson
        - choice:
            - figure_eight:
                direction: &side {choice: [left, right]}
                bank: &bank {uniform: [75 %, 140 %]}
            - circuit: {direction: *side, bank: *bank, laps: {choice: [1, 2], weights: [4, 1]}}
          weights: [3, 2]
        - *cruise
      - *lesson
      - - choice:
            - spin: {direction: *side, turns: {uniform: [1.5, 4]}}
            - orbit: {direction: *side, bank: {uniform: [120 %, 160 %]}, descend: {uniform: [80 %, 170 %]}}
          weights: [3, 1]
        - *cruise
      - - choice:
            - orbit: {direction: *side, bank: *bank, turns: {uniform: [1, 2]}}
            - hold: {direction: *side, bank: *bank}
            - s_turns: {direction: *side, bank: *bank, count: {uniform: [3, 4]}}
            - teardrop: {direction: *side, bank: *bank}
        - *cruise
      - &ordinary
        - choice:
            - &turn
              turn: {direction: *side, angle: {uniform: [20 deg, 185 deg]}, bank: {uniform: [50 %, 130 %]}}
            - [*turn, straight: {duration: {uniform: [2 s, 30 s]}}, *turn]
            - climb: &slope {by: {uniform: [3 %, 7 %]}, rate: {uniform: [50 %, 80 %]}}
            - descend: *slope
          weights: [3, 2, 1, 1]
        - *cruise
      - *ordinary
      - *ordinary
