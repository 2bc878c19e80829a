"""What is known of the usual libraries. A name that is not here is assumed to do the worst.

The worst is to change its arguments and the object that it is called on, to return any of them,
and to draw random numbers. So a gap costs time, and only a wrong entry can change a value.
The patterns are left as text, since compiling them would slow down every start.
"""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Libraries whose functions leave their arguments alone, but for CHANGES_FIRST_ARGUMENT.
NEVER_RANDOM = words("""builtins cmath collections copy csv datetime functools glob io IPython
    itertools json logging math matplotlib mpl_toolkits numpy os pandas pathlib pickle pprint re
    statistics string sys time tqdm typing warnings figure generator""")
CAREFUL = NEVER_RANDOM | words("joblib plotly random scipy seaborn sklearn statsmodels torch")
CAREFUL |= words("PIL lightgbm torchvision xgboost")
CHANGES_FIRST_ARGUMENT = words("""at copyto delattr fill_diagonal next place put put_along_axis
    putmask setattr shuffle""")
IN_PLACE_KEYWORDS = r"copy|inplace|overwrite_\w+"
OUT_POSITIONS = {"dot": 2, "clip": 3, "round": 2, "cumsum": 3}  # ufuncs tell their own

# Functions whose results share nothing with their arguments.
FRESH_MODULES = r"(numpy|generator|math|cmath|statistics|time|os|sklearn\.metrics)\."
FRESH_BUILTINS = words("""abs all any bool chr display divmod float format get_ipython hasattr
    hash id input int len ord pow print range repr round str""")
# These are exceptions among NumPy's.
NUMPY_VIEWS = (
    r"as\w+|atleast_\w+|broadcast\w*|diag|diagonal|einsum|expand_dims|flip\w*|from(buffer|_dlpack)"
    r"|imag|(masked_)\w+|\w*mat(rix)?|meshgrid|moveaxis|nd\w+|permute_dims|ravel|real\w*|require"
    r"|reshape|rollaxis|rot90|sliding_window_view|\w*split|squeeze|swapaxes|\w*transpose|trim_zeros"
    r"|unstack|choice|vectorize|float(32|64)|int(32|64)"
)
ARRAY_MAKERS = r"(numpy|generator|math|pandas|torch)\.(?!\w*split|load$|un|chunk).*"
LIST_METHODS = words("get items keys split to_dict to_list tolist values")
# Objects that never change, so that they can be treated like a library's own functions.
STATELESS = r"torch\.(device|nn\.\w+Loss)|torchvision\.transforms\..+"
WRAPPERS = words("DataFrame Series Tensor Parameter Variable")  # may share their argument's memory
# These make a new collection of the same items.
SHALLOW_COPIES = words("copy dict frozenset list set sorted sum tuple")

# Functions whose results change whenever they are used.
USED_UP = (
    r"builtins\.(enumerate|filter|iter|map|open|reversed|zip)|(csv|io|itertools)\.\w+"
    r"|collections\.defaultdict"
)
GENERATOR_MAKERS = words("default_rng RandomState Random Generator check_random_state")
GLOBAL_GENERATORS = {"numpy.random": "numpy", "random": "python", "torch": "torch"}
SEEDS = words("seed manual_seed")
RANDOM_STATE = r"\w*seed\w*|[gs]et_?(rng_)?state"

# Methods that leave the object alone, with results that share nothing with it, or may.
FRESH_METHODS = words("""abs all any argmax argmin argsort astype clip clone corr count cov cumsum
    decision_function describe dim dot duplicated endswith eq exp format idxmax idxmin index info
    isin isna isnull item log lower lstrip matmul max mean median min mm nonzero notna notnull numel
    nunique pow predict predict_log_proba predict_proba prod quantile round rstrip score size sqrt
    startswith std strip sum to_string tolist unique upper value_counts var""")
VIEW_METHODS = words("""agg apply assign detach drop drop_duplicates dropna fillna flatten get
    get_params groupby head inverse_transform items iterrows itertuples join keys map melt merge
    named_parameters numpy parameters pivot pivot_table query ravel rename replace reset_index
    reshape sample select_dtypes set_index sort_index sort_values split squeeze state_dict swapaxes
    t tail to_dict to_frame to_list to_numpy transform transpose unsqueeze unstack values view""")
FITTING_METHODS = words("fit_predict fit_transform")  # they change the object, but return new data
# Methods that change the object, but not the items that it holds.
SHALLOW_METHODS = words("""add append appendleft clear discard extend fill insert pop popitem
    popleft remove reverse setdefault sort update""")
COMMON_METHODS = FRESH_METHODS | VIEW_METHODS | SHALLOW_METHODS | {"copy"}  # only `sample` draws
NUMBERS = words("dtype nbytes ndim shape size")  # attributes that share nothing with their object

PLOTS = r"(matplotlib\.pyplot|seaborn|figure)\.(?!cm\.|get_cmap|rc|color_p|load_|imread).*"
PLOTTING_ATTRIBUTES = words("boxplot hist plot")
SETTINGS = r"set_\w+|seterr|chdir|putenv|setrecursionlimit|append|insert|extend|update"

READS_FILES = (
    r"read_\w+|load\w*|genfromtxt|fromfile|imread|open|listdir|scandir|walk|i?r?glob|iterdir"
    r"|exists|is_?(file|dir)|getsize|\w*(File|Folder)"
)
WRITES_FILES = (
    r"to_(csv|excel|feather|hdf|json|parquet|pickle|sql)|save(z\w*|txt|mat)?|dump|tofile|imsave"
    r"|write_\w+|extract(all)?|makedirs|mkdir|unlink|touch|rmdir"
)
CHANGES_FOLDERS = r"(shutil|subprocess)\.\w+|os\.(remove|rename|replace|system)"
FILE_NAME = r"(?:[^*?]*[/\\])?([^*?/\\.]+)[^*?/\\]*\.[A-Za-z]\w*"
