from analysis.errors import InputError as InputError
from analysis.sec.predictor import load_predictor as load_predictor
from analysis.sec.predictor import predict as predict
from analysis.sec.vectorizer import ActionVectorizer as ActionVectorizer
