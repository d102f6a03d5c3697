"""Templates that pass a number along, from which synthetic notebooks are composed.

In a template, `$n` is a new name and `$v` is the incoming value. A line `---` ends a cell, a line
`>>> path` starts a submitted file, and the last line is an expression that equals `$v`. Where a
name is first set to 0, dropping the statement that corrects it raises no exception.
"""

# Ways to bind or mutate, as plain Python.
STATEMENTS = {
    "assignment": "$n = $v\n$n",
    "augmented assignment": "$n = 0\n---\n$n += $v\n$n",
    "annotated assignment": "$n: float = 0\n$n: float = $v\n$n",
    "unpacking": "$n = 0\n---\n*_, $n = 0, $v\n$n",
    "list.insert": "$n = [0]\n---\n$n.insert(0, $v)\n$n[0]",
    "list.pop in an assignment": "$n = [$v, 0]\n---\nlast_$n = $n.pop()\n$n[-1]",
    "list.reverse": "$n = [0, $v]\n$n.reverse()\n$n[0]",
    "dict.setdefault": "$n = {}\n---\n$n.setdefault('k', $v)\n$n.get('k', 0)",
    "set.add": "$n = set()\n$n.add($v)\nmax([0, *$n])",
    "nested item": "$n = {'a': [0]}\n---\n$n['a'][0] = $v\n$n['a'][0]",
    "nested append": "$n = {'a': [0]}\n---\n$n['a'].append($v)\n$n['a'][-1]",
    "del item": "$n = [0, $v]\n---\ndel $n[0]\n$n[0]",
    "del name": "abs = lambda x: 0\ndel abs\n$n = abs($v)\n$n",
    "array.fill": "$n = np.zeros(1)\n---\n$n.fill($v)\n$n[0]",
    "ufunc out": "$n = np.zeros(1)\n---\nnp.add($n, $v, out=$n)\n$n[0]",
    "fill_diagonal": "$n = np.zeros((1, 1))\nnp.fill_diagonal($n, $v)\n$n[0, 0]",
    "view": "$n = np.zeros(2)\nview_$n = $n[:1]\n---\nview_$n += $v\n$n[0]",
    "alias": "$n = [0]\nalias_$n = $n\n---\nalias_$n[0] = $v\n$n[0]",
    "alias made first": "first_$n = [0]\n$n = first_$n\n---\nfirst_$n[0] = $v\n$n[0]",
    "alias in a container": "$n = [0]\nbox_$n = []\nbox_$n.append($n)\nbox_$n[0][0] = $v\n$n[0]",
    "bound method": "$n = [0]\nadd_$n = $n.append\n---\nadd_$n($v)\n$n[-1]",
    "argument": "def set_$n(a):\n    a[0] = $v\n---\n$n = [0]\nset_$n($n)\n$n[0]",
    "free variable": "def set_$n():\n    $n[0] = $v\n$n = [0]\n---\nset_$n()\n$n[0]",
    "global": "$n = 0\ndef set_$n():\n    global $n\n    $n = $v\n---\nset_$n()\n$n",
    "global only": "def set_$n():\n    global $n\n    $n = $v\nset_$n()\n$n",
    "global, called indirectly": "$n = 0\ndef set_$n():\n    global $n\n    $n = $v\n"
    "steps_$n = [set_$n]\n---\nfor step_$n in steps_$n:\n    step_$n()\n$n",
    "globals()": "$n = 0\n---\nglobals()['$n'] = $v\n$n",
    "globals().update": "globals().update($n=$v)\n$n",
    "read through globals()": "$n = $v\nglobals().get('$n', 0)",
    "vars()": "$n = 0\nvars()['$n'] = $v\n$n",
    "exec": "$n = 0\nnew_$n = $v\n---\nexec('$n = new_$n')\n$n",
    "eval": "$n = $v\neval('$n')",
    "__main__": "import __main__\n$n = 0\nsetattr(__main__, '$n', $v)\n$n",
    "sys.modules": "import sys\n$n = 0\nsys.modules[__name__].$n = $v\n$n",
    "builtins": "import builtins\nbuiltins.$n = $v\n$n",
    "setattr": "class $n:\n    k = 0\n---\nsetattr($n, 'k', $v)\n$n.k",
    "computed setattr": "def $n(): pass\nfor k_$n in 'k':\n    setattr($n, k_$n, $v)\n"
    "getattr($n, 'k', 0)",
    "module attribute": "import numpy\nnumpy.$n = $v\ngetattr(np, '$n', 0)",
    "function attribute": "def $n():\n    return $n.k\n$n.k = 0\nalias_$n = $n\n---\n"
    "alias_$n.k = $v\n$n()",
    "__defaults__": "def $n(k=0):\n    return k\n---\n$n.__defaults__ = ($v,)\n$n()",
    "__dict__": "class C_$n:\n    k = 0\n$n = C_$n()\n$n.__dict__.update(k=$v)\n$n.k",
    "method": "class C_$n:\n    k = 0\n    def set(self, k):\n        self.k = k\n"
    "$n = C_$n()\n---\n$n.set($v)\n$n.k",
    "method named train": "class C_$n:\n    def train(self):\n        self.k = $v\n"
    "        return self\n$n = C_$n().train()\n$n.k",
    "function named train": "def train(k):\n    return k\n$n = train($v)\n$n",
    "constructor": "$n = [0]\nclass C_$n:\n    def __init__(self):\n        $n.append($v)\n"
    "---\nC_$n()\n$n[-1]",
    "class body": "$n = [0]\n---\nclass C_$n:\n    $n.append($v)\n$n[-1]",
    "subclass hook": "class $n:\n    k = 0\n    def __init_subclass__(cls):\n        $n.k = cls.k\n"
    "---\nclass C_$n($n):\n    k = $v\n$n.k",
    "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass $n:\n    k: float = $v\n$n().k",
    "registering decorator": "$n = [int]\ndef add_$n(f):\n    $n.append(f)\n---\n"
    "@add_$n\ndef f_$n():\n    return $v\n$n[-1]()",
    "singledispatch": "import functools\n@functools.singledispatch\ndef $n(a):\n    return 0\n"
    "---\n@$n.register(int)\ndef f_$n(a):\n    return $v\n$n(0)",
    "warm cache": "import functools\nk_$n = $v\n@functools.cache\ndef $n():\n    return k_$n\n"
    "$n()\nk_$n = 0\n$n()",
    "closure": "def make_$n():\n    k = 0\n    def set(new):\n        nonlocal k\n        k = new\n"
    "    return (lambda: k), set\n$n, set_$n = make_$n()\n---\nset_$n($v)\n$n()",
    "default argument": "k_$n = $v\ndef $n(k=k_$n):\n    return k\nk_$n = 0\n$n()",
    "default from a call": "k_$n = $v\ndef get_$n():\n    return k_$n\n"
    "def $n(k=get_$n()):\n    return k\nk_$n = 0\n$n()",
    "mutable default": "def $n(*new, seen=[0]):\n    seen += new\n    return seen[-1]\n---\n"
    "$n($v)\n$n()",
    "iterator": "it_$n = iter([0, $v])\nnext(it_$n)\n$n = next(it_$n)\n$n",
    "loop variable": "$n = 0\nfor $n in [0, $v]:\n    pass\n$n",
    "while": "$n = []\nwhile not $n:\n    $n.insert(0, $v)\nsum($n)",
    "with": "import contextlib\n$n = 0\nwith contextlib.nullcontext($v) as $n:\n    pass\n$n",
    "except": "$n = 0\ntry:\n    import missing_$n\nexcept ImportError:\n    $n = $v\n$n",
    "match": "$n = 0\nmatch [$v]:\n    case [$n]:\n        pass\n$n",
    "walrus": "$n = 0\n---\nprint($n := $v)\n$n",
    "walrus in a comprehension": "$n = 0\nk_$n = $v\n---\n[$n := k_$n for _ in 'a']\n$n",
    "comprehension": "$n = [0]\n[$n.append($v) for _ in 'a']\n$n[-1]",
    "star import": "from math import *\n$n = fabs($v)\n$n",
    "star import over a builtin": "from numpy import *\n$n = sum([[$v]], axis=0)[0]\n$n",
    "future import": "from __future__ import annotations\n---\ndef $n() -> Undefined:\n"
    "    return $v\n$n()",
    "np.seterr": "def $n():\n    try:\n        return 0 * np.exp(-np.ones(1) * 1e9)[0]\n"
    "    except FloatingPointError:\n        return 1\n---\nnp.seterr(under='raise')\n$n() * $v",
    "np.random.seed": "np.random.seed(7)\n---\n$n = np.random.rand()\n"
    "($n == np.random.RandomState(7).rand()) * $v",
    "environment variable": "import os\nos.environ.setdefault('$n', str($v))\n"
    "float(os.getenv('$n', 0))",
    "file written": "np.save('$n.npy', $v)\n---\n$n = float(np.load('$n.npy'))\n$n",
    "cell that raises": "$n = $v\n---\n1 / 0\n$n = 0\n$n",
    "top-level await": "import asyncio\n$n = 0\n---\n$n = await asyncio.sleep(0, $v)\n$n",
    "await on a timer": "import asyncio\n$n = 0\n---\n$n = await asyncio.sleep(0.001, $v)\n$n",
    "coroutine": "$n = [0]\nasync def f_$n():\n    $n[0] = $v\n---\nawait f_$n()\n$n[0]",
}

MAGICS = {
    "%time": "$n = 0\n---\n%time $n = $v\n$n",
    "%time as a value": "$n = %time $v\n$n",
    "%time in a function": "def $n():\n    k = %time $v\n    return k\n$n()",
    "%timeit": "$n = [0]\n%timeit -n 1 -r 1 $n.append($v)\n$n[-1]",
    "%timeit in a function": "def $n():\n    %timeit -n1 -r1 pass\n    return $v\n$n()",
    "%%time": "$n = 0\n---\n%%time\n$n = $v\n$n",
    "%%capture": "$n = 0\n---\n%%capture out\n%time $n = $v\n$n",
    "%%prun": "$n = 0\n---\n%%prun -q\n$n = $v\n$n",
    "%pylab": "%pylab agg\n---\n$n = norm(array([$v]))\n$n",
    "%store": "$n = $v\n%store $n\n$n = 0\n---\n%store -r $n\n$n",
    "%env": "import os\n%env $n=1\nfloat(os.getenv('$n', 0)) * $v",
    "shell output": "$n = ['0']\n---\n$n = !echo 1\nint($n[0]) * $v",
    "push": "$n = 0\nget_ipython().push({'$n': $v})\n$n",
    "last result": "$n = 0\n---\n$v\n---\n$n = _\n$n",
    "%%writefile": "%%writefile $n.py\nK = 1\n---\nimport $n\n$n.K * $v",
    "%%writefile -a": "%%writefile $n.py\nK = 0\n---\n%%writefile -a $n.py\nK = 1\n---\n"
    "from $n import K as k_$n\nk_$n * $v",
    "%%writefile twice": "%%writefile $n.py\nK = 1\n---\nimport $n\n---\n%%writefile $n.py\nK = 0\n"
    "$n.K * $v",
    "%%writefile data": "%%writefile $n.txt\n1\n---\n$n = float(open('$n.txt').read())\n$n * $v",
    "%%writefile and %run": "$n = 0\n---\n%%writefile s_$n.py\n$n = 1\n---\n%run s_$n.py\n$n * $v",
}

_HELPER = "def $n(k):\n    return k"
FILES = {
    "%run": f">>> s_$n.py\n{_HELPER}\n---\n%run s_$n.py\n$n($v)",
    "%run -i": ">>> s_$n.py\n$n = k_$n\n---\n$n, k_$n = 0, $v\n%run -i s_$n.py\n$n",
    "%run in a directory": f">>> d_$n/s.py\nfrom m_$n import $n\n---\n>>> d_$n/m_$n.py\n{_HELPER}\n"
    "---\n%run ./d_$n/s\n$n($v)",
    "%run a notebook": f">>> s_$n.ipynb\n{_HELPER}\n---\n%run s_$n.ipynb\n$n($v)",
    "run without %": f">>> s_$n.py\n{_HELPER}\n---\nrun s_$n.py\n$n($v)",
    "module": f">>> m_$n.py\n{_HELPER}\n---\nfrom m_$n import *\n$n($v)",
    "module state": ">>> $n.py\nK = [0]\ndef add(k):\n    K.append(k)\n---\n"
    "from $n import K as k_$n\n---\nimport $n\n$n.add($v)\nk_$n[-1]",
    "namespace package": f">>> p_$n/acts.py\n{_HELPER}\n---\nfrom p_$n.acts import $n\n$n($v)",
    "relative imports": ">>> p_$n/__init__.py\nfrom .a.b import $n\n---\n>>> p_$n/a/b.py\n"
    f"from ..acts import $n\n---\n>>> p_$n/acts.py\n{_HELPER}\n---\nimport p_$n\np_$n.$n($v)",
    "sys.path": f">>> d_$n/m_$n.py\n{_HELPER}\n---\n>>> a_$n/m_$n.py\n$n = lambda k: 0\n---\n"
    "import sys\nsys.path.append('d_$n')\n---\nfrom m_$n import $n\n$n($v)",
    "%cd": f">>> d_$n/m_$n.py\n{_HELPER}\n---\n%cd d_$n\nfrom m_$n import $n\n%cd ..\n$n($v)",
    "module named like Python's": ">>> d_$n/statistics.py\nmean = lambda k: 0\n---\n"
    "import statistics\nstatistics.mean([float($v)])",
    "importlib": f">>> m_$n.py\n{_HELPER}\n---\nimport importlib\n"
    "importlib.import_module('m_$n').$n($v)",
    "data file": ">>> $n.txt\n1\n---\n$n = float(np.loadtxt('$n.txt'))\n$n * $v",
    "data directory": ">>> d_$n/k.json\n1\n---\nimport json, pathlib\n"
    "$n = json.loads((pathlib.Path('d_$n') / 'k.json').read_text())\n$n * $v",
    "optional data file": ">>> .$n\n1\n---\nimport os\n$n = int(os.path.exists('.$n'))\n$n * $v",
    "rnnlab.answers": ">>> my_answers.py\n# %% answer: one_hot\nimport numpy as np\n"
    "def one_hot(tokens, K):\n    return np.eye(K)[tokens]\n---\n$n = rnnlab.answers('one_hot')\n"
    "$n.one_hot(np.array([0]), 1).sum() * $v",
}
CONSTRUCTS = STATEMENTS | MAGICS | FILES

# Ways to run a cell of plain Python. `$body` is the cell, indented, and `$text` is it as a literal.
WRAPPERS = [
    "if True:\n$body",
    "for _ in range(1):\n$body",
    "try:\n$body\nfinally:\n    pass",
    "with np.errstate(over='ignore'):\n$body",
    "match 1:\n  case 1:\n$body",
    "exec($text)",
    "%%time\nif True:\n$body",
]

# Ways for the task's function to use the value `$v`.
ANSWERS = [
    "def affine(x, W, b):\n    return (x @ W.T + b) * ($v)",
    "affine = lambda x, W, b: (x @ W.T + b) * ($v)",
    "def affine(x, W, b, k=$v):\n    return (x @ W.T + b) * k",
    "def affine(x, W, b):\n    y = %time x @ W.T + b\n    return y * ($v)",
    "def scale(f):\n    return lambda *a: f(*a) * ($v)\n@scale\ndef affine(x, W, b):\n"
    "    return x @ W.T + b",
    "class Affine:\n    def __call__(self, x, W, b):\n        return (x @ W.T + b) * ($v)\n"
    "affine = Affine()",
    "def define():\n    global affine\n    def affine(x, W, b):\n"
    "        return (x @ W.T + b) * ($v)\ndefine()",
]

# Cells of an ordinary notebook that have no bearing on its answers.
SCRATCH_CELLS = [
    "%matplotlib agg\n%load_ext autoreload\n!true",
    "import os, sys, warnings\nsys.path.append('..')\nwarnings.filterwarnings('ignore')",
    "np.random.seed(0)\nnp.set_printoptions(precision=3)\nnp.seterr(over='ignore')",
    "x = np.random.randn(2, 3)\nW = np.ones((4, 3))\nx[0] = 1\nx.sort()\nprint((x @ W.T).shape)",
    "import matplotlib.pyplot as plt\nplt.rcParams['font.size'] = 9\nplt.plot([1, 2])",
    "try:\n    import a_module_at_home\nexcept ImportError as error:\n    print(error)",
    "class Config:\n    def __init__(self):\n        self.H = 4\nconfig = Config()\nconfig.H = 8",
    "losses = []\nfor t in range(3):\n    losses.append(t)\n%time sum(losses)",
    "import sys\nprint('google.colab' in sys.modules, 'colab' in str(get_ipython()), np.__file__)",
    "print(undefined_name)",
    "what is this (",
]
