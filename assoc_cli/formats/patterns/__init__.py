"""The steps of reading one pattern file, which `formats/read.py` runs. `source` is their state.

1. Find the files: `folders`.
2. Parse each into blocks. `parse` chooses the parser:
   - `drawing` for pictures in text, `table` for a pattern on each line, `workbook` for Excel;
   - `tree` for nested values: those of JSON, `yaml_tree`, `recall_output`, and the literals that
     `code` and `brackets` find in a program;
   - `arrays` for NumPy's, MATLAB's and MNIST's files, and `images`.
3. Turn symbols into numbers: `symbols`.
4. Find a BAM's targets: `pairing`.
5. Cut the blocks into pictures, and find each one's mask: `shaping`.
   The `Preparation` then turns those into cells.
"""
