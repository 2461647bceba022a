SELECT id FROM path WHERE parent IS ? AND function = ?
