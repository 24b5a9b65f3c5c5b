from .extraction import pending as pending
from .extraction import prepare as prepare
from .load import check_features as check_features
from .load import load_task as load_task
from .load import read_embeddings as read_embeddings
from .published import DOWNLOADS as DOWNLOADS
from .published import fetch as fetch
from .published import is_fetched as is_fetched
