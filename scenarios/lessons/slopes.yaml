description: For training. Climbs and descents of every length and rate, with turns of every bank laid over them
vehicle:
  choice:
    - {like: c172, name: tourer, usual_height: 5000 ft, max_climb: 2200 ft/min, max_descent: 1800 ft/min}
    - {like: b737, name: liner, usual_height: 17000 ft, max_climb: 7000 ft/min, max_descent: 3500 ft/min}
    - {like: f15, name: jet, usual_height: 18000 ft, usual_climb: 2500 ft/min, max_descent: 9000 ft/min}
    - {like: drone, name: model, usual_height: 900 m, usual_climb: 2 m/s, max_climb: 7 m/s, max_descent: 6 m/s}
    - {like: glider, name: sailplane, usual_height: 2000 m, max_climb: 7 m/s}
  weights: [5, 4, 1, 1, 1]
start: {heading: {uniform: [0 deg, 360 deg]}, airspeed: {uniform: [80 %, 105 %]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 28 %]}
  turbulence: {choice: [none, light, moderate, severe], weights: [5, 8, 6, 1]}
pilot: {skill: {uniform: [0, 1]}}
sensor:
  type: {choice: [gnss, adsb, radar, ahrs, perfect], weights: [4, 3, 0.5, 3, 1]}
  noise: {log_uniform: [0.2, 2]}
steps:
  - repeat:
      times: {uniform: [10, 18]}
      steps:
        - choice:
            - straight: {duration: &while {log_uniform: [4 s, 100 s]}}
            - climb: {duration: *while, rate: &rate {log_uniform: [15 %, 170 %]}}
            - descend: {duration: *while, rate: *rate}
            - turn: {direction: &side {choice: [left, right]}, duration: &briefly {log_uniform: [4 s, 60 s]}, bank: &bank {uniform: [12 %, 110 %]}}
            - turn: {direction: *side, duration: *briefly, bank: *bank, climb: {log_uniform: [15 %, 120 %]}}
            - turn: {direction: *side, duration: *briefly, bank: *bank, descend: *rate}
            - speed: {to: {uniform: [80 %, 105 %]}}
          weights: [5, 3, 3, 2, 2, 2, 0.5]
