SELECT id FROM function WHERE name = ? AND file IS ? AND line IS ? AND library IS ?
