"""What the common tools, and people, call each kind of column. Patterns for `Profile.named`."""

ID = r"id|row|row_id|row_?num(ber)?|uid|uuid|key|index|idx|inst|.+_id|id_.+|.*(编号|序号)"
MODEL = r"model(_?(name|id))?|method|algorithm|system|classifier|模型"
REPEAT = r"rep|repeat|repetition|replicate|run|iteration|resample|boot(strap)?"
TIME = r"(.+_)?(date|time|timestamp|datetime|ts|ds|day|week|month)|.+_at|日期|时间"
RUN = r"(random_)?seed|run(_id)?|sample(_id|_index)?|trial|attempt|epoch"
FOLD = r"(cv_|k_?)?fold(_id)?|cv|split(_id)?"
BOOTSTRAP = r"replicate|boot(strap)?"
TARGET = (
    r"y|y_(true|test)|targets?|truth|ground_truth|gold(_.+)?|true(_.+)?|actual(_.+)?|obs|observed|outcome|labels?|class"
    r"|.*(实际|真实|真值|观测值).*|标签|类别|目标值?"
)
PREDICTED = (
    r"(.+_)?(pred|preds|predict|predicted|predictions?|yhat|hat|forecast|estimate)(_.+)?|p|.*预测(?!概率|误差|得分).*"
)
PROBABILITY = r"(.+_)?(p|p1|prob|proba|probs|probability|score|scores|confidence|margin|logit)(_.+)?|s"
PROBABILITY += r"|(.+_)?(probabilities|probas|logits)|.*(概率|得分|置信度).*"
ERROR = (
    r"(.+_)?(err|errors?|resid|residuals?|diff|difference|loss|ape|correct|wrong|hit)(_.+)?|.*(误差|残差|偏差|正确).*"
)
OUTPUT_WORD = r"y|p|pred(s|ict|icted|ictions?)?|y?hat|label|class|prob(a|s|ability)?|scores?|confidence|margin|logit"
OUTPUT_WORD += r"|预测(值|结果|标签|概率)?|概率"
NEGATIVE = r"(.+_)?(neg|negative|no|not|false|0)(_.+)?"
SPREAD = r"(.+_)?(lower|upper|lo|hi|lwr|upr|sd|se|std|stddev|variance)(_.+)?"
CLUSTER = r"(.+_)?(cluster|clusters|k_?means|hclust|h?dbscan|gmm)\d*(_.+)?"
ANSWER = r"(.+_)?(answer|response|completion|output|generation|content|resps)(_.+)?"
DATASET_FILE = r"truth|gold|label|target|actual"
