description: For training. Patterns of every proportion, flown well and loosely, among turns that nearly make one
vehicle:
  choice:
    - c172
    - b737
    - f15
    - drone
    - glider
    - {like: c172, name: aerobat, usual_bank: 42 deg, usual_climb: 700 ft/min, roll_rate: 30 deg/s, max_climb: 2500 ft/min, stall_speed: 42 kt}
    - {like: c172, name: twin, cruise_speed: 150 kt, max_speed: 200 kt, max_mach: 0.4, usual_height: 7000 ft, usual_climb: 800 ft/min, max_climb: 3000 ft/min, max_descent: 2500 ft/min, ceiling: 28000 ft}
    - {like: b737, name: tanker, usual_height: 22000 ft, usual_bank: 19 deg, usual_climb: 700 ft/min}
  weights: [5, 4, 3, 2, 1, 2, 2, 1]
start:
  latitude: {uniform: [-70, 70]}
  longitude: {uniform: [-180, 180]}
  heading: {uniform: [0 deg, 360 deg]}
  airspeed: {uniform: [85 %, 110 %]}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 28 %]}
  turbulence: {choice: [none, light, moderate, severe], weights: [8, 8, 4, 0.3]}
pilot: {skill: {uniform: [0, 1]}}
sensor:
  type: {choice: [gnss, adsb, radar, ahrs, perfect], weights: [4, 4, 1, 2, 0.5]}
  noise: {log_uniform: [0.3, 3]}
steps:
  - &cruise
    straight: {duration: {log_uniform: [8 s, 200 s]}}
  - repeat:
      times: {uniform: [2, 4]}
      steps:
        - choice:
            - orbit:
                direction: &side {choice: [left, right]}
                bank: &bank {uniform: [55 %, 120 %]}
                turns: &turns {log_uniform: [1, 3.5]}
            - choice:
                - orbit: {direction: *side, bank: *bank, turns: *turns, climb: &gently {uniform: [15 %, 60 %]}}
                - orbit: {direction: *side, bank: *bank, turns: {uniform: [1, 1.5]}, descend: *gently}
            - hold: {direction: *side, bank: *bank, leg: &leg {log_uniform: [12 s, 150 s]}, laps: {uniform: [1, 2]}}
            - choice:
                - circuit: {direction: *side, bank: *bank, laps: {choice: [1, 2], weights: [4, 1]}}
                - hold: {direction: *side, bank: *bank, leg: {log_uniform: [1 min, 8 min]}}
              weights: [4, 1]
            - figure_eight:
                direction: *side
                bank: *bank
                crossing: {choice: [0 deg, 25 deg, 50 deg, 75 deg, 100 deg], weights: [3, 1, 1, 1, 1]}
                laps: {choice: [1, 2], weights: [5, 1]}
            - teardrop: {direction: *side, bank: *bank, angle: {uniform: [196 deg, 234 deg]}}
            - s_turns: {direction: *side, bank: *bank, count: {uniform: [3, 6]}}
            - survey: {direction: *side, bank: *bank, lines: {uniform: [4, 6]}}
            # By headings and the clock, as pilots do: these drift with the wind, and may or may not come off.
            - choice:
                - &racetrack
                  repeat:
                    times: {choice: [1, 2, 3, 4, 6], weights: [1, 4, 1, 2, 1]}
                    steps:
                      - turn: {direction: left, angle: &half {normal: [180 deg, 9 deg]}, bank: *bank}
                      - straight: {duration: {uniform: [35 s, 70 s]}}
                - repeat:
                    times: {choice: [1, 2], weights: [3, 1]}
                    steps:
                      - &corner
                        turn: {direction: right, angle: {normal: [90 deg, 8 deg]}, bank: *bank}
                      - straight: {duration: {uniform: [8 s, 25 s]}}
                      - *corner
                      - straight: {duration: {uniform: [55 s, 85 s]}}
                      - choice:
                          - [*corner, straight: {duration: {uniform: [8 s, 25 s]}}, *corner]
                          - turn: {direction: right, angle: *half, bank: {uniform: [50 %, 70 %]}}
                        weights: [3, 1]
                      - straight: {duration: {uniform: [55 s, 85 s]}}
                - - turn: {direction: left, angle: &loop {uniform: [210 deg, 400 deg]}, bank: *bank}
                  - &pause
                    straight: {duration: {log_uniform: [1 s, 40 s]}}
                  - turn: {direction: right, angle: *loop, bank: *bank}
                - repeat:
                    times: {uniform: [1, 3]}
                    steps:
                      - turn: {direction: left, angle: *half, bank: *bank}
                      - *pause
                      - turn: {direction: right, angle: *half, bank: *bank}
                      - *pause
                - - straight: {duration: {uniform: [20 s, 90 s]}}
                  - turn: {direction: *side, angle: {uniform: [170 deg, 350 deg]}, bank: *bank}
                  - straight: {duration: {uniform: [20 s, 90 s]}}
                # A stack: the laps shrink to circles, and grow again, as the controller asks.
                - shuffle:
                    - hold: {direction: right, bank: *bank, leg: {uniform: [20 s, 90 s]}, descend: {uniform: [1 %, 25 %]}}
                    - orbit: {direction: right, bank: *bank}
                    - hold: {direction: right, bank: *bank, leg: {uniform: [8 s, 60 s]}}
                # A circle whose bank comes and goes.
                - repeat:
                    times: {uniform: [3, 8]}
                    steps:
                      - turn: {direction: left, angle: {uniform: [50 deg, 200 deg]}, bank: *bank}
                      - straight: {duration: {log_uniform: [0.5 s, 10 s]}}
              weights: [3, 4, 2, 1, 2, 1, 1]
            - repeat:
                times: {uniform: [2, 5]}
                steps:
                  - turn: {direction: *side, angle: {uniform: [15 deg, 200 deg]}, bank: {uniform: [35 %, 120 %]}}
                  - straight: {duration: {log_uniform: [2 s, 150 s]}}
            - repeat:
                times: {uniform: [1, 3]}
                steps:
                  - choice:
                      - climb: &slope {by: {log_uniform: [2 %, 20 %]}, rate: {uniform: [25 %, 125 %]}}
                      - descend: *slope
                      - turn: {direction: *side, angle: &bend {uniform: [20 deg, 100 deg]}, bank: *bank, climb: &rate {uniform: [30 %, 80 %]}}
                      - turn: {direction: *side, angle: *bend, bank: *bank, descend: *rate}
                      - turn: {direction: *side, angle: {uniform: [4 deg, 30 deg]}, bank: {uniform: [15 %, 70 %]}}
                      - speed: {to: {uniform: [85 %, 110 %]}}
                    weights: [3, 3, 1, 1, 2, 1]
                  - straight: {duration: {log_uniform: [3 s, 90 s]}}
          weights: [1, 0.6, 1, 1, 1, 1.2, 0.7, 0.7, 5, 2.5, 4]
        - *cruise
