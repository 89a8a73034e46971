# Found by simharness falsify
description: v_shape missed
seed: 100009
vehicle: crazyflie
start: {altitude: 1 m}
sensor: {type: lighthouse}
camera: {distance: 1.2000013 m, azimuth: 0.610864016467539 rad, width: 320, height: 240, frame_rate: 15 Hz, light: 1.034079583060424, flicker: 0.11411976252245996, noise: 2.7998658732739568}
steps:
  - hover: {duration: 2 s}
  - v_shape: {size: 0.22135696927554604 m, speed: 0.49999974999999997 m/s}
  - hover: {duration: 2 s}
expect:
  v_shape.missed: {max: 0}
  failed_steps: {max: 0}
