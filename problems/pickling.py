"""Pickling for the objects that hold a declared model or a user's function."""

import pickle


class Cloudpickled:
    """Plain pickle refuses a lambda and the functions in a Pyomo model. Cloudpickle does not."""

    def __getstate__(self) -> bytes:
        import cloudpickle

        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
