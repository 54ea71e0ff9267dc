"""One module for each validation scheme. The stages ask its declaration, and never compare its name."""

from evalreport.schemes.bootstrap import BOOTSTRAP
from evalreport.schemes.holdout import HOLDOUT
from evalreport.schemes.kfold import KFOLD
from evalreport.schemes.rolling import ROLLING
from evalreport.schemes.scheme import Scheme
from evalreport.spec.model import Spec

SCHEMES = {scheme.name: scheme for scheme in (HOLDOUT, KFOLD, BOOTSTRAP, ROLLING)}


def scheme_of(spec: Spec) -> Scheme:
    return SCHEMES[spec.validation.scheme]
