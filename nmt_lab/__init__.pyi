from .heads.analysis import HeadAnalysis as HeadAnalysis
from .inference.translator import Translator as Translator
