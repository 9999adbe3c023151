# The smallest code for a vector that still searches well. Needs lowdim[search], and no labels.
name: compress
_target_: lowdim.studies.compress.Compress
_uses_: []
queries: null  # a file of texts or vectors, or a folder of images; null holds out rows
judgements: null  # of those queries, as BEIR or TREC writes them
similarity: cosine  # or dot, euclidean
min_recall: 0.9  # the share of the true ten neighbours to keep
max_loss: 0.01  # with judgements, in its place: the most nDCG@10 that may be lost unseen
n_components: null  # a list of counts, beside all; null is a half, a quarter and an eighth
reductions: [pca, truncation]
codes: [float32, float16, int8, int4, bit, rabitq, pq, opq]
rescore: 40  # how many the full vectors rank again; null for no rescoring
max_documents: 20000  # that the codes are compared on. The choice is then tried on all
max_queries: 600
