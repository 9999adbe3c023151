# TF-IDF of word and character n-grams, learned in each fold. It downloads nothing.
name: words
_target_: lowdim.encoders.Words
words: [1, 2]  # the least and the most in a term
letters: [2, 4]  # likewise, for runs of letters within a word; null for none
max_terms: 20000  # those that most training rows hold
