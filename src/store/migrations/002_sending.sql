-- Sends that are in doubt, and refusals that may lift.

ALTER TABLE deliveries ADD COLUMN doubted_at INTEGER; -- when it last became unconfirmed
ALTER TABLE deliveries ADD COLUMN doubted_epoch INTEGER; -- the chat's epoch at that time
ALTER TABLE deliveries ADD COLUMN mentioned INTEGER NOT NULL DEFAULT 0; -- the chat has been told of that doubt
ALTER TABLE deliveries ADD COLUMN repeats INTEGER NOT NULL DEFAULT 0; -- how often its question has been put again

ALTER TABLE deliveries ADD COLUMN is_listing INTEGER NOT NULL DEFAULT 0; -- it lists what is pending
ALTER TABLE chats ADD COLUMN retry_at INTEGER; -- when a refusal is put to the test

UPDATE deliveries SET doubted_at = coalesce(sent_at, created_at), doubted_epoch = (SELECT epoch FROM chats WHERE id = chat)
WHERE state = 'unconfirmed';

-- A stored send of a file includes its upload. One that lacks it is planned afresh from its delivery.
DELETE FROM sends WHERE taken_at IS NULL AND parcel -> '$.content.file' NOT NULL;
