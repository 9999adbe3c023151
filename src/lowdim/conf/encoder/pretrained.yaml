# A pretrained sentence or image network, on `compute.device`. Needs lowdim[embed].
name: pretrained
_target_: lowdim.encoders.Pretrained
model: null  # a name on the Hugging Face hub, or a folder; null suits the data
revision: null  # a commit, tag or branch; null is the one on this machine, or else the newest
prefix: null  # put before each text, such as 'passage: '; null is the model's own
query_prefix: null  # likewise, for the queries of study=compress
