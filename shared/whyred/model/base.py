from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Stored without its default values, so a default is part of the format: never change one."""

    # Each function uses a few models; building the others would lengthen its cold start.
    model_config = ConfigDict(frozen=True, defer_build=True)
