description: For training. A quadrotor's shapes with and without pauses, among zigzags and polygons that are none
vehicle: crazyflie
arena: {width: 30 m, length: 30 m, height: 10 m}
start: {heading: {uniform: [0 deg, 360 deg]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [0 m/s, 0.6 m/s]}
  turbulence: {choice: [none, light], weights: [5, 1]}
pilot: {skill: {uniform: [0.5, 1]}}
sensor: {type: {choice: [lighthouse, mocap]}, rate: {choice: [20 Hz, 25 Hz, 50 Hz]}, noise: {log_uniform: [0.3, 2]}}
steps:
  - takeoff: {height: {uniform: [0.7 m, 2.6 m]}, speed: {uniform: [0.2 m/s, 0.7 m/s]}}
  - repeat:
      times: {uniform: [3, 5]}
      steps:
        - &rest
          hover: {duration: {log_uniform: [0.2 s, 6 s]}}
        - choice:
            - choice:
                - v_shape: &small
                    size: &little {uniform: [0.15 m, 0.5 m]}
                    speed: &slow {uniform: [0.12 m/s, 0.4 m/s]}
                    direction: &side {choice: [left, right]}
                    plane: &upright {choice: [front, side]}
                    laps: &laps {choice: [1, 2, 3], weights: [5, 2, 1]}
                - v_shape: &large
                    size: &much {uniform: [0.5 m, 1.1 m]}
                    speed: &fast {uniform: [0.3 m/s, 1 m/s]}
                    direction: *side
                    plane: *upright
                    laps: *laps
                - inverted_v: *small
                - inverted_v: *large
                - left_right: *small
                - left_right: *large
                - up_down: {size: *little, speed: *slow, direction: &way {choice: [up, down]}, laps: *laps}
                - up_down: {size: *much, speed: *fast, direction: up, laps: *laps}
            - choice:
                - figure_eight:
                    size: *little
                    speed: *slow
                    direction: *side
                    plane: &any {choice: [front, side, level], weights: [1, 1, 3]}
                    crossing: &crossing {choice: [0 deg, 40 deg, 75 deg, 90 deg, 105 deg], weights: [3, 1, 1, 1, 1]}
                - figure_eight: {size: {uniform: [0.3 m, 0.9 m]}, speed: *fast, direction: *side, plane: *any, crossing: *crossing, laps: *laps}
                - orbit: {size: *little, speed: *slow, direction: *side, plane: *any, turns: &turns {uniform: [1, 2.5]}}
                - orbit: {size: *much, speed: *fast, direction: *side, plane: *any, turns: *turns}
            - repeat:
                times: {uniform: [1, 9]}
                steps: [move: {east: &across {uniform: [-1.2 m, 1.2 m]}, north: *across, speed: *fast}]
            - repeat:
                times: {uniform: [1, 4]}
                steps: [move: {east: *across, north: *across, altitude: {uniform: [0.7 m, 2.6 m]}, speed: *fast}]
            - repeat:
                times: {uniform: [1, 2]}
                steps:
                  - move: {direction: forward, size: &edge {uniform: [0.8 m, 1.4 m]}, speed: *slow}
                  - move: {direction: left, size: *edge, speed: *fast}
                  - move: {direction: back, size: *edge, speed: *fast}
                  - move: {direction: right, size: *edge, speed: *fast}
          weights: [6, 4, 1.5, 1.5, 0.4]
  - *rest
  - land: {speed: {uniform: [0.2 m/s, 0.7 m/s]}}
