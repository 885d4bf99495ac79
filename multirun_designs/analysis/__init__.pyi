from .assemble import analyze as analyze
from .results import Advice as Advice
from .results import Analysis as Analysis
from .summary import analysis_summary as analysis_summary
