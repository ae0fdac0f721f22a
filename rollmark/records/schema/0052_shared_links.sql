CREATE TRIGGER sync_new_link AFTER INSERT ON student_links BEGIN
    INSERT INTO sync_edits (kind, subject) VALUES ('student_links', new.id);
END;
INSERT INTO sync_edits (kind, subject) SELECT 'student_links', id FROM student_links;
