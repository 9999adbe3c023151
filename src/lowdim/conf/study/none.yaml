# No study.
name: none
_target_: null
