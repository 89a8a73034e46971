description: For training. Long lines, which make a survey, a racetrack or nothing
vehicle:
  choice:
    - c172
    - {like: c172, name: twin, cruise_speed: 150 kt, max_speed: 200 kt, max_mach: 0.4, usual_height: 7000 ft, ceiling: 28000 ft}
    - {like: b737, name: jet, cruise_speed: 230 kt}
  weights: [2, 3, 2]
start: {heading: {uniform: [0 deg, 360 deg]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 20 %]}
  turbulence: {choice: [none, light]}
pilot: {skill: {uniform: [0.2, 1]}}
sensor: {type: {choice: [gnss, adsb]}, noise: {log_uniform: [0.5, 2]}}
steps:
  - &transit
    repeat:
      times: {uniform: [1, 3]}
      steps:
        - straight: {duration: {log_uniform: [20 s, 8 min]}}
        - turn: {direction: &side {choice: [left, right]}, angle: {uniform: [5 deg, 190 deg]}}
  - choice:
      - survey:
          direction: *side
          bank: &bank {uniform: [70 %, 140 %]}
          lines: {uniform: [4, 7]}
          length: {log_uniform: [3 km, 40 km]}
          spacing: {log_uniform: [250 m, 4 km]}
      # Each line is joined by a turn away and a loop back, or by a loop and a correction.
      - repeat:
          times: {uniform: [2, 3]}
          steps:
            - &line
              straight: {duration: {uniform: [170 s, 230 s]}}
            - turn: {direction: right, angle: 45 deg, bank: *bank}
            - &offset
              straight: {duration: {uniform: [1 s, 25 s]}}
            - turn: {direction: left, angle: 225 deg, bank: *bank}
            - *line
            - turn: {direction: right, angle: 220 deg, bank: *bank}
            - *offset
            - turn: {direction: left, angle: 40 deg, bank: *bank}
      - hold: {direction: *side, bank: {uniform: [35 %, 110 %]}, leg: {log_uniform: [80 s, 8 min]}, laps: {uniform: [1, 3]}}
      - repeat:
          times: {uniform: [4, 9]}
          steps:
            - straight: {duration: {log_uniform: [30 s, 7 min]}}
            - choice:
                - turn: {direction: *side, angle: {uniform: [10 deg, 100 deg]}}
                - turn: {direction: *side, angle: {uniform: [140 deg, 235 deg]}}
    weights: [5, 2, 3, 5]
  - *transit
  - straight: {duration: 1 min}
