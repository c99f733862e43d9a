"""Pickling for the objects that hold a declared model."""

import pickle


class HoldsNativeModel:
    """Plain pickle refuses the functions that a Pyomo model keeps, so this uses cloudpickle."""

    def __getstate__(self) -> bytes:
        import cloudpickle

        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
