from dataclasses import dataclass


@dataclass
class Resolved:
    pass
