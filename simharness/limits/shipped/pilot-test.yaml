# Tolerances like those of a private pilot's practical test in an aeroplane, for practice.
# Your examiner's current standard is what counts.

steep_turn:
  during: orbit
  when: {bank: {min: 35 deg}}
  altitude: {within: 100 ft}
  airspeed: {within: 10 kt}
  bank: {within: 5 deg, of: 45 deg}
  roll_out: {within: 10 deg}

level_circle:  # such as a turn around a point
  during: orbit
  when: {bank: {max: 35 deg}, altitude: {within: 400 ft}}  # a spiral is not meant to be level
  altitude: {within: 100 ft}
  airspeed: {within: 10 kt}

s_turns:
  altitude: {within: 100 ft}
  airspeed: {within: 10 kt}

rectangular_course:
  during: circuit
  when: {altitude: {within: 400 ft}}  # a traffic pattern climbs and descends
  altitude: {within: 100 ft}
  airspeed: {within: 10 kt}

hold:  # as for an instrument rating
  altitude: {within: 100 ft}
  airspeed: {within: 10 kt}
