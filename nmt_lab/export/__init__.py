"""A finished run as a folder that other software reads: CTranslate2, or safetensors."""
