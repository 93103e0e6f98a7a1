"""Settings of the small-area estimates."""

from pydantic import Field

from surveyrisk.config.strict import StrictSettings


class AreaSettings(StrictSettings):
    worst: int | None = Field(None, ge=1)
    """The k of `p_worst`, the probability of being among the worst k areas. By default 10, or a third of the areas
    if that is fewer."""
    population: str | None = None
    """A column with the size of the study population in each area. It adds `affected` to areas.csv."""
    covariates: list[str] = Field(default_factory=list)
    """Columns whose area means enter the Fay-Herriot model. Predictors with one value per area are always used."""
    period: str | None = None
    """The period to estimate, or `all` to pool the periods. By default the latest."""

    @property
    def columns(self) -> list[str]:
        """The columns that the sample must keep among its extras."""
        return [*self.covariates, *([self.population] if self.population else [])]
