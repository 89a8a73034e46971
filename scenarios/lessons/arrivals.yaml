description: For training. An airliner descends, joins a hold from any side or does not, and is vectored onward
vehicle:
  choice:
    - {like: b737, name: liner, usual_height: 15000 ft, cruise_speed: 225 kt, stall_speed: 150 kt, usual_bank: 23 deg}
    - {like: b737, name: turboprop, usual_height: 12000 ft, cruise_speed: 175 kt, stall_speed: 110 kt, usual_bank: 22 deg}
  weights: [3, 1]
start: {heading: {uniform: [0 deg, 360 deg]}, airspeed: {uniform: [90 %, 108 %]}}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 25 %]}
  turbulence: {choice: [none, light]}
pilot: {skill: {uniform: [0.8, 1]}}
sensor: {type: {choice: [gnss, adsb], weights: [5, 1]}, noise: {log_uniform: [0.5, 3]}}
steps:
  - &onward
    choice:
      - straight: {duration: &while {log_uniform: [20 s, 3 min]}}
      - descend: {duration: *while, rate: &rate {uniform: [20 %, 110 %]}}
  - choice:
      - - choice:
            - turn: {direction: &side {choice: [left, right]}, angle: {uniform: [5 deg, 80 deg]}}
            - straight: {duration: 1 s}
        - repeat:
            times: {choice: [1, 2, 3], weights: [5, 2, 1]}
            steps:
              - choice:
                  - hold: {direction: right, bank: &bank {uniform: [80 %, 115 %]}, leg: &leg {uniform: [15 s, 90 s]}}
                  - hold: {direction: right, bank: *bank, leg: *leg, descend: &slowly {uniform: [5 %, 40 %]}}
                  - orbit: {direction: right, bank: *bank, descend: *slowly}
      # Flown on headings, which the first turn joins at any angle and the wind bends.
      - - turn: {direction: right, angle: {uniform: [100 deg, 240 deg]}, bank: *bank}
        - &outbound
          choice:
            - straight: {duration: &minute {uniform: [45 s, 70 s]}}
            - descend: {duration: *minute, rate: *rate}
        - &back
          turn: {direction: right, angle: {normal: [183 deg, 7 deg]}, bank: *bank}
        - *outbound
        - choice:
            - turn: {direction: right, angle: {uniform: [20 deg, 150 deg]}}
            - [*back, *outbound, *back, *outbound]
            - straight: {duration: 5 s}
      - *onward
    weights: [4, 4, 2]
  - repeat:
      times: {uniform: [1, 3]}
      steps:
        - choice:
            - turn: {direction: *side, angle: &vector {uniform: [10 deg, 185 deg]}, bank: {uniform: [50 %, 110 %]}}
            - turn: {direction: *side, angle: *vector, descend: {uniform: [20 %, 70 %]}}
        - *onward
