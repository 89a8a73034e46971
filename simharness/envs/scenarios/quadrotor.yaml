description: One shape, which begins at an unknown time
vehicle: crazyflie
start: {altitude: 1.2 m, heading: {uniform: [0 deg, 360 deg]}}
pilot: {skill: {uniform: [0.8, 1]}}
steps:
  - hover: {duration: {uniform: [2 s, 4 s]}}
  - choice:
      - v_shape: &shape {size: {uniform: [0.3 m, 0.5 m]}, speed: {uniform: [0.15 m/s, 0.3 m/s]}}
      - inverted_v: *shape
      - left_right: *shape
      - up_down: *shape
      - orbit: *shape
      - figure_eight: *shape
  - hover: {duration: 3 s}
