# How `auto` chooses, by validation on the training rows.
effort: normal  # or quick, thorough
max_loss: null  # the score, or share of an error, to give up for fewer dimensions; null is one standard error, and at most 0.01
