-- What is known about each reading of a file, so that a better reader can replace it.

-- The version of the reader that made the text.
ALTER TABLE documents ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN caveats TEXT NOT NULL DEFAULT '[]'; -- json
-- How often reading it again has failed, and with what means (json). Other means start the count afresh.
ALTER TABLE documents ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN failed_with TEXT;

-- The version of the reader that was last offered the file. It is null once the library has been cleared.
ALTER TABLE attachments ADD COLUMN reader INTEGER DEFAULT 0;

-- The sheets and CSV files among a document's text.
CREATE TABLE document_tables (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    place    TEXT NOT NULL, -- json
    columns  TEXT NOT NULL, -- json
    rows     INTEGER NOT NULL,
    labels   TEXT NOT NULL
) STRICT;
CREATE INDEX document_tables_by_document ON document_tables (document);
