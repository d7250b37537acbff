"""CmdStanPy's own compile, which none of bayesmake's flags reach."""

import cmdstanpy
from protocol import REQUEST

cmdstanpy.compile_stan_file(REQUEST["source"])
