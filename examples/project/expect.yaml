# Over a whole generated set. A scenario's own `expect` holds for each flight.
f1: {min: 0.9}
left_turn.recall: {min: 0.8}
median_delay_s: {max: 6}
