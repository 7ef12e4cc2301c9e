from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import Records

from .call_facts import Budget, CallFacts
from .regions import RegionUsers

REF: int
MOD: int
KILL: int

NO_CALLS: int
HELPER_CALLS: int
ALL_CALLS: int

def mod_ref(facts: CallFacts, users: RegionUsers, order: I64, budget: Budget) -> tuple[Records, Records]: ...
