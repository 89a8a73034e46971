description: One pattern, which begins at an unknown time
vehicle: c172
start: {heading: {uniform: [0 deg, 360 deg]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 10 %]}
  turbulence: {choice: [none, light]}
pilot: {skill: {uniform: [0.6, 1]}}
steps:
  - straight: {duration: {uniform: [10 s, 40 s]}}
  - choice:
      - orbit: &turning {direction: {choice: [left, right]}, bank: {uniform: [90 %, 130 %]}}
      - hold: *turning
      - circuit: *turning
      - figure_eight: *turning
      - teardrop: *turning
      - s_turns: *turning
  - straight: {duration: 20 s}
