description: For training. Take-offs, circuits of many sizes, and departures
vehicle:
  choice:
    - c172
    - drone
    - b737
    - like: c172
      name: low
      runway: {rotate_speed: 55 kt, pattern_speed: 75 kt, approach_speed: 62 kt, pattern_height: 600 ft, max_crosswind: 15 kt, glide_slope: 6 deg}
    - like: c172
      name: wide
      usual_bank: 15 deg
      runway: {rotate_speed: 60 kt, pattern_speed: 95 kt, approach_speed: 72 kt, pattern_height: 1100 ft, max_crosswind: 15 kt, glide_slope: 3 deg}
    - like: c172
      name: tight
      usual_bank: 30 deg
      runway: {rotate_speed: 52 kt, pattern_speed: 85 kt, approach_speed: 65 kt, pattern_height: 800 ft, max_crosswind: 15 kt, glide_slope: 5 deg}
  weights: [3, 1, 1, 2, 2, 2]
start: {runway: true, elevation: {uniform: [0 m, 800 m]}, heading: 90 deg}
weather:
  wind_from: {uniform: [0 deg, 180 deg]}
  wind_speed: {uniform: [1 %, 14 %]}
  turbulence: {choice: [none, light, moderate], weights: [2, 4, 1]}
pilot: {skill: {uniform: [0, 1]}}
sensor:
  type: {choice: [gnss, adsb, ahrs], weights: [4, 1, 2]}
  noise: {log_uniform: [0.3, 3]}
steps:
  - takeoff
  - choice:
      - - choice:
            - repeat: {times: {uniform: [1, 2]}, steps: [touch_and_go: {direction: &side {choice: [left, right]}}]}
            - circuit: {direction: *side, bank: {uniform: [70 %, 130 %]}}
            - straight: {duration: {uniform: [1 s, 60 s]}}
            - - climb: {by: {uniform: [5 %, 20 %]}}
              - turn: {direction: *side, angle: {uniform: [20 deg, 170 deg]}}
              - straight: {duration: {uniform: [20 s, 150 s]}}
          weights: [3, 2, 2, 2]
        - land: {direction: *side}
      # Departures, some of which begin as a circuit does.
      - repeat:
          times: {uniform: [1, 3]}
          steps:
            - turn: {direction: *side, angle: {uniform: [30 deg, 190 deg]}, climb: {uniform: [10 %, 80 %]}}
            - choice: [climb: {duration: &while {log_uniform: [10 s, 3 min]}}, straight: {duration: *while}]
    weights: [5, 2]
