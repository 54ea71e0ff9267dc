"""The reference dataset's bins, which `psi` carries to every dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evalreport.history import loose_slice
from evalreport.preflight.metric_choice import gives
from evalreport.results import Slice, SliceSize
from evalreport.sample import ReferenceBins, Sample
from evalreport.spec.model import Spec
from evalreport.tallies.rows import Rows, in_slice
from evalreport.tallies.shift import reference_bins

ByModel = Mapping[str, ReferenceBins | None]


@dataclass(frozen=True)
class Reference:
    dataset: str
    whole: ByModel
    # A slice is compared with the same slice there, by its columns and values.
    slices: Mapping[tuple[tuple[str, str], ...], ByModel]

    def attached(self, dataset: str, rows: Rows, size: SliceSize | None = None) -> Rows:
        """A period is compared with the whole reference, even if it is a period of the reference itself."""
        is_period = size is not None and size.kind == "periods"
        bins = self.whole if size is None or is_period else self._of_slice(size.slice)
        is_reference = dataset == self.dataset and not is_period

        def change(sample: Sample) -> Sample:
            given = {model: replace(own, reference=bins.get(model)) for model, own in sample.predictions.items()}
            return replace(sample, predictions=given, outline=replace(sample.outline, is_reference=is_reference))

        return rows.map(change)

    def _of_slice(self, slice_: Slice) -> ByModel:
        """The slice of the same spelling, or else the only one of the same meaning, as `2` is for `2.0`."""
        if (key := tuple(slice_.items())) in self.slices:
            return self.slices[key]
        alike = [bins for other, bins in self.slices.items() if loose_slice(other) == loose_slice(slice_)]
        return alike[0] if len(alike) == 1 else {}


def reference_of(spec: Spec, name: str, rows: Rows) -> Reference:
    def bins(part: Rows) -> ByModel:
        return {model: reference_bins(part, model) for model in spec.models if "values" in gives(spec, model)}

    slices = {
        tuple(slicing.slice(code).items()): bins(in_slice(rows, index, code))
        for index, slicing in enumerate(rows.outline.slicings)
        for code in range(len(slicing.values))
        if not slicing.is_fairness and slicing.kind != "periods"
    }
    return Reference(name, bins(rows), slices)
