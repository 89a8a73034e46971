description: Four fixed-wing drones climb, cruise, turn and descend, gently and hard, in wind and in many hands
vehicle:
  choice:
    - {like: drone, name: trainer, usual_height: 500 m}
    - {like: drone, name: foam, usual_height: 500 m, stall_speed: 8 m/s, cruise_speed: 15 m/s, max_speed: 24 m/s, usual_climb: 2.2 m/s, roll_rate: 60 deg/s}
    - {like: drone, name: mapper, usual_height: 600 m, stall_speed: 13 m/s, cruise_speed: 24 m/s, max_speed: 36 m/s, usual_climb: 2.8 m/s, max_climb: 6 m/s, max_descent: 5 m/s, roll_rate: 30 deg/s, runway: null}
    - {like: drone, name: freighter, usual_height: 800 m, stall_speed: 21 m/s, cruise_speed: 38 m/s, max_speed: 55 m/s, usual_bank: 20 deg, usual_climb: 3 m/s, max_climb: 6.5 m/s, max_descent: 6 m/s, roll_rate: 15 deg/s, runway: null}
start:
  latitude: {uniform: [-60, 60]}
  longitude: {uniform: [-180, 180]}
  heading: {uniform: [0 deg, 360 deg]}
  altitude: {uniform: [450 m, 1100 m]}
  airspeed: &pace {uniform: [90 %, 115 %]}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 30 %]}
  turbulence: {choice: [none, light, moderate], weights: [3, 3, 1]}
pilot: {skill: {uniform: [0.3, 1]}}
sensor: {type: ahrs, noise: {log_uniform: [0.5, 2]}}
steps:
  - &cruise
    straight: {duration: {uniform: [8 s, 40 s]}}
  - repeat:
      times: 2
      steps:
        - shuffle:
            - climb: &slope {duration: {uniform: [12 s, 45 s]}, rate: {uniform: [60 %, 130 %]}}
            - descend: *slope
            - turn: {direction: &side {choice: [left, right]}, angle: {uniform: [40 deg, 270 deg]}, bank: &bank {uniform: [45 %, 130 %]}}
            - choice:
                - turn: {direction: *side, angle: &angle {uniform: [40 deg, 180 deg]}, bank: *bank, climb: &gently {uniform: [55 %, 90 %]}}
                - turn: {direction: *side, angle: *angle, bank: *bank, descend: *gently}
                - speed: {to: *pace}
            - *cruise
            - *cruise
