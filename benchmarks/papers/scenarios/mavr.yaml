description: One of MAVR-Net's four actions, in a room of its own, and at times a move or a landing that is no action
vehicle: crazyflie
arena: {width: 5 m, length: 5 m, height: 3 m}
start: {altitude: 1 m}
pilot: {skill: {uniform: [0.7, 1]}}
camera:
  distance: {choice: [1 m, 1.5 m, 2 m]}
  azimuth: {uniform: [-20 deg, 20 deg]}
  elevation: {uniform: [-5 deg, 15 deg]}
  width: 320
  height: 240
  frame_rate: 6 Hz
steps:
  - choice:
      - hover: {duration: {uniform: [1 s, 2.5 s]}}
      - - move: {direction: {choice: [left, right, up, down]}, size: {uniform: [0.1 m, 0.3 m]}}
        - hover: {duration: 2 s}
    weights: [3, 1]
  - choice:
      - v_shape: &sideways
          size: &size {uniform: [0.255 m, 0.345 m]}
          speed: &speed {uniform: [0.17 m/s, 0.23 m/s]}
          direction: {choice: [left, right]}
      - inverted_v: *sideways
      - left_right: *sideways
      - up_down: {size: *size, speed: *speed, direction: {choice: [up, down]}}
  - choice:
      - hover: {duration: {uniform: [1.5 s, 2.5 s]}}
      - [hover: {duration: 2 s}, land]
    weights: [7, 1]
