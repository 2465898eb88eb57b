"""The names in PViC's checkpoints → ours, applied in order."""

ENCODER, DECODER = r"^ho_matcher\.encoder\.layers\.(\d+)\.", r"^decoder\.layers\.(\d+)\."

RENAMES = [
    (r"^binary_classifier\.", "classifier."),
    (r"^ho_matcher\.spatial_head\.", "spatial.mlp."),
    (r"^ho_matcher\.ref_anchor_head\.", "decoder.centres.reference_size."),
    *((rf"^ho_matcher\.mmf\.fc{n + 1}\.", f"queries.projections.{n}.0.") for n in (0, 1)),
    *((rf"^ho_matcher\.mmf\.ln{n + 1}\.", f"queries.projections.{n}.1.") for n in (0, 1)),
    *((rf"^ho_matcher\.mmf\.mlp\.{n}\.", f"queries.mlp.{n + 1}.") for n in (0, 2)),
    (ENCODER + r"ffn\.", r"box_encoder.feed_forward.\1.mlp."),
    (ENCODER + r"ln2\.", r"box_encoder.feed_forward.\1.norm."),
    (ENCODER + r"ln1\.", r"box_encoder.attention.\1.norm."),
    (ENCODER + r"(attn\.)?", r"box_encoder.attention.\1."),
    (DECODER + r"ffn\.", r"decoder.feed_forward.\1.mlp."),
    (DECODER + r"ln3\.", r"decoder.feed_forward.\1.norm."),
    (DECODER + r"ln2\.", r"decoder.cross_attention.\1.norm."),
    (DECODER + r"ln1\.", r"decoder.self_attention.\1.norm."),
    (DECODER + r"qk_attn[._]", r"decoder.cross_attention.\1."),
    (DECODER + r"q_attn[._]", r"decoder.self_attention.\1."),
    (r"\.q_proj\.", ".query."),
    (r"\.k_proj\.", ".key."),
    (r"\.v_proj\.", ".value."),
    (r"\.qpos_proj\.", ".query_position."),
    (r"\.kpos_proj\.", ".key_position."),
    (r"\.out_proj\.", ".output."),
    # Older torchvisions have one level less in the pyramid's names.
    (r"^feature_head\.fpn\.inner_blocks\.0\.(0\.)?", "decoder.feature_head.reduce."),
    (r"^feature_head\.fpn\.layer_blocks\.0\.(0\.)?", "decoder.feature_head.smooth."),
    (r"^feature_head\.layers\.1\.blocks\.0\.", "decoder.feature_head.block."),
]
