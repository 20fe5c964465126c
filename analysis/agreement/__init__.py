"""How well raters agree with each other and with the lab."""

from analysis.agreement.coefficients import landis_koch
from analysis.agreement.pilot import doubtful_actions
from analysis.agreement.report import (
    agreement_report,
    rater_correlations,
    rater_kappas,
    retest_report,
)
