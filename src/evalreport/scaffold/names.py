"""What the common tools, and people, call each kind of column. Patterns for `Profile.named`."""

ID = r"id|row|row_id|row_?num(ber)?|uid|uuid|key|index|idx|inst|.+_id|id_.+"
REPEAT = r"rep|repeat|repetition|replicate|run|iteration|resample|boot(strap)?"
FOLD = r"(cv_|k_?)?fold(_id)?|cv|split(_id)?"
BOOTSTRAP = r"replicate|boot(strap)?"
TARGET = (
    r"y|y_(true|test)|targets?|truth|ground_truth|gold(_.+)?|true(_.+)?|actual(_.+)?|obs|observed|outcome|labels?|class"
)
PREDICTED = r"(.+_)?(pred|preds|predict|predicted|predictions?|yhat|hat|forecast|estimate)(_.+)?|p"
PROBABILITY = r"(.+_)?(p|p1|prob|proba|probs|probability|score|scores|confidence|margin|logit)(_.+)?|s"
OUTPUT_WORD = r"y|p|pred(s|ict|icted|ictions?)?|y?hat|label|class|prob(a|s|ability)?|scores?|confidence|margin|logit"
NEGATIVE = r"(.+_)?(neg|negative|no|not|false|0)(_.+)?"
SPREAD = r"(.+_)?(lower|upper|lo|hi|lwr|upr|sd|se|std|stddev|variance)(_.+)?"
CLUSTER = r"(.+_)?(cluster|clusters|k_?means|hclust|h?dbscan|gmm)\d*(_.+)?"
DATASET_FILE = r"truth|gold|label|target|actual"
