from .constant import screen_by_repeats as screen_by_repeats
from .verdicts import screen_by_agreement as screen_by_agreement
from .verdicts import screen_by_rule as screen_by_rule
