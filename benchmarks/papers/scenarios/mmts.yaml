description: Flights that go direct, patrol an area, or hold before an approach, all over the same ten regions
vehicle:
  choice:
    - {like: c172, name: trainer, usual_height: 7000 ft}
    - {like: c172, name: twin, cruise_speed: 150 kt, max_speed: 200 kt, max_mach: 0.4, usual_height: 11000 ft, ceiling: 28000 ft}
    - {like: b737, name: turboprop, usual_height: 17000 ft, cruise_speed: 175 kt, stall_speed: 110 kt, usual_bank: 22 deg}
    - {like: b737, name: liner, usual_height: 17000 ft, cruise_speed: 225 kt, stall_speed: 150 kt, usual_bank: 23 deg}
start:
  # A region is a meridian. They lie 1,300 km or more apart, with coasts, lakes, rivers and borders along each.
  longitude: {choice: [-122.0, -98.0, -76.0, -5.0, 14.0, 33.0, 52.0, 76.0, 104.0, 127.0]}
  latitude: {uniform: [30, 52]}
  heading: {uniform: [0 deg, 360 deg]}
  airspeed: {uniform: [92 %, 108 %]}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 22 %]}
  turbulence: {choice: [none, light, moderate], weights: [3, 3, 1]}
pilot: {skill: {uniform: [0.3, 1]}}
sensor:
  type: {choice: [gnss, adsb, radar], weights: [4, 4, 1]}
  noise: {log_uniform: [0.5, 2]}
steps:
  # Every class sets out and arrives in the same way, so only its middle tells it from the others.
  - repeat:
      times: {uniform: [1, 2]}
      steps:
        - &leg
          straight: {duration: {log_uniform: [20 s, 7 min]}}
        - &turn
          choice:
            - turn: {direction: &side {choice: [left, right]}, angle: {uniform: [5 deg, 70 deg]}}
            - turn: {direction: *side, angle: {uniform: [70 deg, 200 deg]}}
          weights: [3, 1]
  - *leg
  - choice:
      # Direct: by waypoints, with reversals that make no pattern, or with a pattern that is neither of the others.
      - choice:
          - repeat: {times: {uniform: [1, 5]}, steps: [*leg, *turn]}
          - repeat:
              times: {uniform: [2, 4]}
              steps:
                - turn: {direction: *side, angle: {uniform: [110 deg, 235 deg]}}
                - *leg
          - choice:
              - orbit: {direction: *side, bank: &bank {uniform: [70 %, 125 %]}, turns: {uniform: [1, 3]}}
              - figure_eight: {direction: *side, bank: *bank}
              - teardrop: {direction: *side, bank: *bank}
              - s_turns: {direction: *side, bank: *bank, count: {uniform: [3, 6]}}
              - circuit: {direction: *side, bank: *bank}
            weights: [2, 1, 1, 1, 1]
        weights: [4, 3, 3]
      # Patrol: lines joined by half circles or bulbs, or by a turn away and a loop back.
      - choice:
          - survey:
              direction: *side
              bank: *bank
              lines: {choice: [4, 5, 6, 7, 9, 12, 16], weights: [4, 4, 3, 3, 2, 2, 1]}
              length: {log_uniform: [4 km, 30 km]}
              spacing: {log_uniform: [300 m, 4 km]}
          - repeat:
              times: {uniform: [2, 5]}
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
        weights: [5, 1]
      # Holding: over a fix, or on headings that the wind bends.
      - choice:
          - hold: {direction: *side, bank: *bank, leg: &side_leg {log_uniform: [30 s, 150 s]}, laps: &laps {choice: [1, 2, 3, 4], weights: [4, 3, 2, 1]}}
          - hold: {direction: *side, bank: *bank, leg: *side_leg, laps: *laps, descend: {uniform: [5 %, 20 %]}}
          - repeat:
              times: {uniform: [1, 3]}
              steps:
                - &back
                  turn: {direction: right, angle: {normal: [181 deg, 4 deg]}}
                - &minute
                  straight: {duration: {uniform: [50 s, 70 s]}}
                - *back
                - *minute
        weights: [3, 2, 1]
    weights: [1, 1, 2]
  - repeat:
      times: {uniform: [1, 3]}
      steps:
        - descend: {duration: {log_uniform: [20 s, 2 min]}, rate: {uniform: [40 %, 90 %]}}
        - *turn
  - descend: {duration: {uniform: [30 s, 90 s]}, rate: 55 %}
