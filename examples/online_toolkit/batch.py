"""A batch of training rows, in the form that the module's run_epochs takes."""

from collections.abc import Iterable, Iterator

from online_linear import Examples, Key, Vector, create_rng

from .calibration import Outcome
from .pipeline import Pipeline
from .preprocessing.one_hot import Rows
from .preprocessing.transformer import TransformedRow, Transformer
from .resampling import ClassWeight, compute_sampling_rates, resample_by_class

_MAX_CALIBRATION_ROWS = 1000  # of one batch


class Batch:
    """The constructor validates the examples, and changes nothing. The methods run under the model's lock."""

    def __init__(self, pipeline: Pipeline, examples: Examples, class_weight: ClassWeight, is_incremental: bool) -> None:
        self.pipeline = pipeline
        self.rows, self.numeral_counts = pipeline.encoder.encode_batch(examples)
        self.sampling_rates = compute_sampling_rates(class_weight, self.rows, is_incremental) if class_weight else {}
        self.transformer: Transformer | None = None  # set if the rows are transformed again in each epoch

    def prepare_rows(self) -> Rows:
        """Update the transformer and the calibrator, reserve the features, and return the rows for encode_rows."""
        pipeline, calibrator = self.pipeline, self.pipeline.calibrator
        pipeline.encoder.validate_batch(self.rows, self.numeral_counts, pipeline.vocabulary)
        outcomes = self._score_sample()
        if pipeline.transformer:
            self._update_transformer(pipeline.transformer.stage_update(self.rows))
        else:
            pipeline.backend.encode_batch(self.rows)
        if self.sampling_rates:
            calibrator.adjusts_logits = False  # the priors would undo the class weights
        for scores, label in outcomes:
            calibrator.update_temperature(scores, label, pipeline.learner.t, is_weighted=bool(self.sampling_rates))
        calibrator.update_class_priors(y for _, y in self.rows)
        return list(self.rows)

    def _score_sample(self) -> list[Outcome]:
        """Score some rows for progressive validation, unless the batch is so large that the scores would be stale."""
        if len(self.rows) > self.pipeline.learner.t:
            return []
        sample = create_rng(0).sample(self.rows, min(len(self.rows), _MAX_CALIBRATION_ROWS))  # it may be sorted
        return [(self.pipeline.compute_scores(x), y) for x, y in sample]

    def _update_transformer(self, staged: Transformer) -> None:
        """Replace each x by its vector, except with interactions or cells, whose vectors would take too much memory."""
        labels = {y for _, y in self.rows}
        if staged.has_feature_crosses:
            self.pipeline.commit_transformer(staged, self._iter_transformed_rows(staged), labels)
            self.transformer = staged
            return
        self.pipeline.commit_transformer(staged, [staged.build_full_row()], labels)
        for index, (x, y) in enumerate(self.rows):
            self.rows[index] = self.pipeline.encode_training_row(staged.transform_row(x)), y

    def _iter_transformed_rows(self, staged: Transformer) -> Iterator[TransformedRow]:
        """Yield each transformed row, and store its cell ids beside x, for the epochs."""
        for index, (x, y) in enumerate(self.rows):
            row = staged.transform_row(x)
            self.rows[index] = (x, row.cell_ids), y
            yield row

    def resample_rows(self) -> Rows:
        rows = resample_by_class(self.rows, self.sampling_rates, self.pipeline.resampled_count)
        self.pipeline.resampled_count += len(self.rows)
        return rows

    def encode_rows(self, rows: Rows) -> Iterable[tuple[Vector, Key]]:
        if not self.transformer:
            return rows
        encode, transform = self.pipeline.encode_training_row, self.transformer.transform_row
        return ((encode(transform(x, cell_ids=cell_ids)), y) for (x, cell_ids), y in rows)
