description: For training. Circling in rising air, in winds that draw the circles out into loops
vehicle:
  choice:
    - {like: glider, name: sailplane, cruise_speed: 50 kt, usual_bank: 33 deg}
    - {like: glider, name: wing, stall_speed: 6 m/s, cruise_speed: 11 m/s, max_speed: 18 m/s, usual_bank: 22 deg, usual_climb: 1.5 m/s}
    - {like: c172, name: relay, cruise_speed: 90 kt, usual_bank: 12 deg, usual_climb: 60 ft/min}
  weights: [3, 2, 1]
start: {heading: {uniform: [0 deg, 360 deg]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [5 %, 58 %]}
  turbulence: {choice: [light, moderate], weights: [3, 1]}
pilot: {skill: {uniform: [0, 0.8]}}
sensor: {type: gnss, noise: {log_uniform: [0.5, 4]}}
steps:
  - repeat:
      times: {uniform: [2, 3]}
      steps:
        - straight: {duration: {log_uniform: [10 s, 90 s]}}
        - turn: {direction: &side {choice: [left, right]}, angle: {uniform: [10 deg, 200 deg]}, bank: &bank {uniform: [60 %, 125 %]}}
        - straight: {duration: {log_uniform: [2 s, 30 s]}}
        - choice:
            - orbit: {direction: *side, bank: *bank, turns: {log_uniform: [1, 7]}, climb: &lift {uniform: [10 %, 130 %]}}
            # Centring: the bank eases for a moment in each lap.
            - repeat:
                times: {uniform: [3, 8]}
                steps:
                  - turn: {direction: left, angle: {uniform: [120 deg, 420 deg]}, bank: *bank, climb: *lift}
                  - turn: {direction: left, angle: {uniform: [5 deg, 40 deg]}, bank: {uniform: [35 %, 70 %]}}
  - straight: {duration: 30 s}
