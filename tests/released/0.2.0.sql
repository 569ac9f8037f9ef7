BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0025');
CREATE TABLE "alerts" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	is_worse BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	announced_at DATETIME, 
	decision TEXT, 
	began_after DATETIME NOT NULL, 
	began_by DATETIME NOT NULL, 
	place TEXT NOT NULL, 
	new_facts JSON NOT NULL, 
	new_tags JSON NOT NULL, 
	project_id INTEGER NOT NULL, previous_commit_id BIGINT, first_commit_id BIGINT, is_node BOOLEAN DEFAULT 0 NOT NULL, successor_id BIGINT, 
	CONSTRAINT fk_alerts_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "alerts" VALUES(1,1,'2027-01-04 11:34:51.770396','2027-01-04 11:34:51.931341','acknowledged','2027-01-04 00:24:51.421588','2027-01-04 00:34:51.421588','c7deeed23d58ac0d','[["numpy", "2.5"]]','[]',1,NULL,NULL,0,NULL);
CREATE TABLE analyses (
	series_id INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	first_made_at DATETIME NOT NULL, 
	point_count BIGINT NOT NULL, 
	last_measured_at DATETIME, 
	levels JSON NOT NULL, 
	environment_changes JSON NOT NULL, 
	CONSTRAINT pk_analyses PRIMARY KEY (series_id), 
	CONSTRAINT fk_analyses_series_id FOREIGN KEY(series_id) REFERENCES series (id) ON DELETE CASCADE
);
INSERT INTO "analyses" VALUES(1,2,'2027-01-04 11:34:51.644095',2,'2027-01-04 11:34:51.141443','[]','[]');
INSERT INTO "analyses" VALUES(2,3,'2027-01-04 11:34:51.644095',1,'2027-01-04 11:34:51.141443','[]','[]');
INSERT INTO "analyses" VALUES(3,2,'2027-01-04 11:34:51.644095',2,'2027-01-04 11:34:51.141443','[]','[]');
INSERT INTO "analyses" VALUES(4,2,'2027-01-04 11:34:51.644095',2,'2027-01-04 11:34:51.141443','[]','[]');
INSERT INTO "analyses" VALUES(5,2,'2027-01-04 11:34:51.644095',2,'2027-01-04 11:34:51.141443','[]','[]');
INSERT INTO "analyses" VALUES(6,2,'2027-01-04 11:34:51.644095',2,'2027-01-04 11:34:51.141443','[]','[]');
INSERT INTO "analyses" VALUES(7,1,'2027-01-04 11:34:51.648990',1,'2027-01-04 11:34:51.379532','[]','[]');
INSERT INTO "analyses" VALUES(8,12,'2027-01-04 11:34:51.644095',6,'2027-01-04 00:34:51.421588','[{"first_result_id": 14, "first_measured_at": "2027-01-03T23:44:51.421588+00:00", "last_measured_at": "2027-01-04T00:24:51.421588+00:00", "count": 5, "value": 806951858.5114018, "step": null}, {"first_result_id": 19, "first_measured_at": "2027-01-04T00:34:51.421588+00:00", "last_measured_at": "2027-01-04T00:34:51.421588+00:00", "count": 1, "value": 644384513.477383, "step": {"before": 806951858.5114018, "after": 645391279.5950327, "change": -0.20021092610704525, "low": -0.20377982702556466, "high": -0.19710894506096852}}]','[{"measured_at": "2027-01-04T00:34:51.421588+00:00", "differences": [{"name": "numpy", "before": "2.4", "after": "2.5"}]}]');
CREATE TABLE browser_keys (
	secret_hash TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	token_id INTEGER NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_browser_keys PRIMARY KEY (secret_hash), 
	CONSTRAINT fk_browser_keys_token_id FOREIGN KEY(token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "browser_keys" VALUES('b219123db17aea9dada9ec3fe2a435ede07b41447850d42b8fd50840c914743d','code',2,'2027-01-04 12:34:51.172554');
INSERT INTO "browser_keys" VALUES('ea57c752ca12669954754cd3cdae45ad37ed0b50e1b0bfa3653c953a59ab8b52','cookie',5,'2027-02-03 11:34:51.350499');
CREATE TABLE "changes" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	alert_id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	is_worse BOOLEAN NOT NULL, 
	verdict TEXT NOT NULL, 
	is_news BOOLEAN NOT NULL, 
	first_result_id BIGINT NOT NULL, 
	first_measured_at DATETIME NOT NULL, 
	previous_measured_at DATETIME NOT NULL, 
	recovered_result_id BIGINT, 
	recovered_at DATETIME, 
	job_id INTEGER, 
	run_id INTEGER, 
	step JSON NOT NULL, 
	size DOUBLE NOT NULL, 
	environment JSON NOT NULL, 
	tags JSON NOT NULL, needs_reruns BOOLEAN DEFAULT 1 NOT NULL, first_step JSON, previous_commit_id BIGINT, first_commit_id BIGINT, control TEXT, software JSON, pair JSON, watched_job_id BIGINT, bisection_run_id BIGINT, bisection_count BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT fk_changes_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_changes_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE SET NULL, 
	CONSTRAINT fk_changes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_changes_series_id FOREIGN KEY(series_id) REFERENCES series (id) ON DELETE CASCADE
);
INSERT INTO "changes" VALUES(1,1,8,1,'confirmed',1,19,'2027-01-04 00:34:51.421588','2027-01-04 00:24:51.421588',NULL,NULL,10,10,'{"before": 806951858.5114018, "after": 645391279.5950327, "change": -0.20021092610704525, "low": -0.20377982702556466, "high": -0.19710894506096852}',2.00210926107045245059e-01,'[{"name": "numpy", "before": "2.4", "after": "2.5"}]','[]',1,'{"before": 806951858.5114018, "after": 645391279.5950327, "change": -0.20021092610704525, "low": -0.20377982702556466, "high": -0.19710894506096852}',NULL,NULL,'uncontrolled','{"before": {"numpy": "2.4", "governor": null}, "after": {"numpy": "2.5", "governor": "performance"}}',NULL,NULL,NULL,0);
CREATE TABLE commits (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project_id INTEGER NOT NULL, 
	sha TEXT NOT NULL, 
	parents JSON, 
	committed_at DATETIME, 
	ordered_at DATETIME NOT NULL, is_mainline BOOLEAN DEFAULT 0 NOT NULL, has_left BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT uq_commits_project_id_sha UNIQUE (project_id, sha), 
	CONSTRAINT fk_commits_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "commits" VALUES(1,2,'b','["a"]',NULL,'2027-01-04 11:34:51.384176',1,0);
INSERT INTO "commits" VALUES(2,2,'a',NULL,NULL,'2027-01-04 11:34:51.384175',1,0);
INSERT INTO "commits" VALUES(3,1,'0101010101010101010101010101010101010101','["0000000000000000000000000000000000000000"]','2024-01-01 00:01:00.000000','2024-01-01 00:01:00.000000',1,0);
INSERT INTO "commits" VALUES(4,1,'0000000000000000000000000000000000000000',NULL,NULL,'2024-01-01 00:00:59.999999',1,0);
CREATE TABLE "confirmations" (
	job_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	purpose TEXT DEFAULT 'rerun' NOT NULL, 
	CONSTRAINT pk_confirmations PRIMARY KEY (job_id, purpose), 
	CONSTRAINT fk_confirmations_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_confirmations_run_id FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "confirmations" VALUES(10,11,'rerun');
CREATE TABLE dashboards (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	changed_at DATETIME NOT NULL, 
	changed_by TEXT NOT NULL, 
	project_id INTEGER NOT NULL, 
	CONSTRAINT fk_dashboards_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT uq_dashboards_project_id_name UNIQUE (project_id, name)
);
INSERT INTO "dashboards" VALUES(1,'Nightly','2027-01-04 11:34:51.161843','BENCHYARD_ADMIN_TOKEN',1);
CREATE TABLE "deliveries" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	uid TEXT NOT NULL, 
	webhook_id INTEGER NOT NULL, 
	alert_id INTEGER, 
	created_at DATETIME NOT NULL, 
	state TEXT NOT NULL, 
	due_at DATETIME, 
	attempts BIGINT NOT NULL, 
	body TEXT, 
	error TEXT, 
	run_id INTEGER, 
	node_ids JSON, 
	CONSTRAINT fk_deliveries_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_deliveries_webhook_id FOREIGN KEY(webhook_id) REFERENCES webhooks (id) ON DELETE CASCADE, 
	CONSTRAINT fk_deliveries_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "deliveries" VALUES(1,'fc55c1ff-d6e0-4f1d-a15b-aa67d50e3de6',1,1,'2027-01-04 11:34:51.939958','pending','2027-01-04 11:34:56.933355',0,NULL,NULL,NULL,NULL);
CREATE TABLE "environments" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	facts JSON NOT NULL, 
	CONSTRAINT uq_environments_key UNIQUE ("key")
);
INSERT INTO "environments" VALUES(1,'4492e739c6554db69a171a6de8768038f56e094f8c72148787da4a65a6615937','{"numpy": "2.4"}');
INSERT INTO "environments" VALUES(2,'4dc124256ce036725b5360e07ae2350d5f25b8a8897643698fd5197bb0eee7ab','{"numpy": "2.4", "governor": null}');
INSERT INTO "environments" VALUES(3,'ecd96f3f5bc2cb04c0a020b96648a0689619641d7b1660b3b8c2b426b5f9fb03','{"numpy": "2.5", "governor": "performance"}');
INSERT INTO "environments" VALUES(4,'8b795ce3d07625bd7a939189755ef551db615ed0d242778dcb1885c355573c70','{"numpy": "2.5"}');
CREATE TABLE file_parts (
	import_id INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	part BIGINT NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_file_parts PRIMARY KEY (import_id, position, part), 
	CONSTRAINT fk_file_parts_import_id FOREIGN KEY(import_id) REFERENCES imports (id) ON DELETE CASCADE
);
INSERT INTO "file_parts" VALUES(2,0,0,X'7465737420736F7274202E2E2E2062656E63683A20202020202020312C323334206E732F6974657220282B2F2D203536290A');
INSERT INTO "file_parts" VALUES(3,0,0,X'7465737420736F7274202E2E2E2062656E63683A20202020202020312C323334206E732F6974657220282B2F2D203536290A7465737420736F7274202E2E2E2062656E63683A20202020202020312C323334206E732F6974657220282B2F2D203536290A');
INSERT INTO "file_parts" VALUES(4,0,0,X'7B2272756E223A7B226964223A302C226E616D65223A2264656C6976657279222C2274616773223A7B7D2C22637265617465645F6174223A22323032362D30332D30315430303A30303A30302E3738363837315A222C2269735F636F6E6669726D6174696F6E223A66616C73652C2269735F6578636C75646564223A66616C73652C22676974223A6E756C6C2C22617574686F72223A6E756C6C2C2264656661756C745F6272616E6368223A6E756C6C2C22616363657074616E6365223A7B227465726D73223A7B227375697465223A7B226465736372697074696F6E223A6E756C6C2C226361736573223A5B7B22776F726B6C6F6164223A2273747265616D222C22706172616D73223A7B226B65726E656C73223A5B227472696164225D2C22656C656D656E7473223A3130303030303030307D2C226261636B656E64223A226175746F222C22657870656374223A7B227472696164223A223E3D203130302047422F73227D7D5D7D2C227265666572656E636573223A7B7D7D2C226E6F646573223A7B2263303162373864633965643835393237223A7B227265636F7264223A7B22686F73746E616D65223A2264656C697665726564222C2276657273696F6E223A2230222C226861726477617265223A7B22617263686974656374757265223A227838365F3634222C226370755F6D6F64656C223A225465737420435055222C226370755F7369676E6174757265223A6E756C6C2C22736F636B657473223A312C22636F726573223A342C226770755F6D6F64656C223A6E756C6C7D2C226361706163697479223A7B2274687265616473223A342C226D656D6F72795F6279746573223A31373137393836393138342C226C6173745F6C6576656C5F63616368655F6279746573223A33333535343433322C226C6576656C315F63616368655F6279746573223A6E756C6C2C226C6576656C325F63616368655F6279746573223A6E756C6C2C22626C61735F74687265616473223A6E756C6C2C226D616368696E655F6D656D6F72795F6279746573223A6E756C6C2C226E756D615F6E6F646573223A6E756C6C7D2C2267707573223A5B5D7D2C226661696C75726573223A5B5D7D7D7D7D7D0A7B226E616D65223A227472696164222C22736F75726365223A2262656E636879617264222C22776F726B6C6F6164223A2273747265616D222C2276616C7565223A3131303030303030303030302E30303030322C227365636F6E6473223A7B226D696E223A302E3032313831383138313831383138313831362C226D656469616E223A302E3032313831383138313831383138313831362C226D65616E223A302E3032313831383138313831383138313831362C226D6178223A302E3032313831383138313831383138313831362C22657374696D617465223A6E756C6C7D2C227365726965735F6964223A6E756C6C2C226261636B656E64223A226E756D6261222C2272756E74696D65223A2264656661756C74222C22706172616D73223A7B226474797065223A22666C6F61743634222C2274687265616473223A342C22656C656D656E7473223A3130303030303030302C226B65726E656C73223A5B227472696164225D7D2C226861726477617265223A2254657374204350552C203420636F726573222C22646576696365223A22637075222C226D656173757265645F6174223A22323032362D30332D30315430303A30303A30302E3738363837315A222C226D6574726963223A226279746573222C2273616D706C655F636F756E74223A332C226279746573223A323430303030303030302C22666C6F7073223A3230303030303030302C2262797465735F7065725F7365636F6E64223A3131303030303030303030302E30303030322C22666C6F70735F7065725F7365636F6E64223A393136363636363636362E3636363636382C2276616C6964223A747275652C22666C616773223A5B5D2C22636865636B223A7B226572726F72223A302E302C22746F6C6572616E6365223A31652D392C2270726F626C656D223A6E756C6C7D2C2264657461696C73223A7B7D2C22656E7669726F6E6D656E74223A7B7D2C2273616D706C6573223A5B7B2276616C756573223A5B302E3032313831383138313831383138313831362C302E3032313831383138313831383138313831362C302E3032313831383138313831383138313831365D2C226D6574726963223A227365636F6E6473222C2266697273745F70617373223A392E302C2263616C6C735F7065725F73616D706C65223A312C22636C6F636B223A2274657374222C2273746F705F726561736F6E223A2272657065617473227D5D2C2270726F636573735F6D656469616E73223A5B302E3032313831383138313831383138313831365D2C22737072656164223A6E756C6C2C226375727665223A6E756C6C2C226E6F64655F6964223A2263303162373864633965643835393237222C22686F73746E616D65223A2264656C697665726564222C22726571756573746564223A7B2274687265616473223A22616C6C227D2C2272756E223A7B226964223A302C226E616D65223A2264656C6976657279222C2274616773223A7B7D2C22637265617465645F6174223A22323032362D30332D30315430303A30303A30302E3738363837315A222C2269735F636F6E6669726D6174696F6E223A66616C73652C2269735F6578636C75646564223A66616C73652C22676974223A6E756C6C2C22617574686F72223A6E756C6C2C2264656661756C745F6272616E6368223A6E756C6C7D2C2270726F626C656D5F6B6579223A2230663938623735323031373937666635323230343130306135306139383139366262376465383537363936633065663464316463626633396361306231356133222C2269735F726570656174223A66616C73652C2269735F6578636C75646564223A66616C73652C2269735F6578636C756465645F776974685F72756E223A66616C73652C226F726967696E223A223962376365393437393161323436653639363364316135303165353764643537222C22747269616765223A5B5D2C226A6F696E65645F746F223A5B5D2C2269735F6172636869766564223A66616C73652C22756E6974223A22422F73222C22626574746572223A22686967686572227D0A');
CREATE TABLE follow_ups (
	checked_run_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	run_id INTEGER NOT NULL, 
	case_index BIGINT, 
	CONSTRAINT pk_follow_ups PRIMARY KEY (checked_run_id, "key"), 
	CONSTRAINT fk_follow_ups_checked_run_id FOREIGN KEY(checked_run_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_follow_ups_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "follow_ups" VALUES(15,'2ebf86305bedd942a43a18b0c3ec948b0c7f48b08c661d9f32f1e678aed09841',16,0);
CREATE TABLE followed_branches (
	schedule_id INTEGER NOT NULL, 
	"commit" TEXT NOT NULL, 
	CONSTRAINT pk_followed_branches PRIMARY KEY (schedule_id), 
	CONSTRAINT fk_followed_branches_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE CASCADE
);
INSERT INTO "followed_branches" VALUES(1,'0101010101010101010101010101010101010101');
CREATE TABLE gpus (
	node_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	hardware_id INTEGER NOT NULL, 
	facts JSON NOT NULL, 
	is_present BOOLEAN NOT NULL, 
	CONSTRAINT pk_gpus PRIMARY KEY (node_id, name), 
	CONSTRAINT fk_gpus_hardware_id FOREIGN KEY(hardware_id) REFERENCES hardware (id), 
	CONSTRAINT fk_gpus_node_id FOREIGN KEY(node_id) REFERENCES nodes (id)
);
INSERT INTO "gpus" VALUES('a28564d14857cbe6','gpu0',2,'{"name": "gpu0", "uuid": "GPU-0", "model": "Test GPU", "memory_bytes": 8589934592, "l2_cache_bytes": null, "driver": null, "cuda_version": null}',1);
CREATE TABLE "hardware" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	facts JSON NOT NULL, 
	name TEXT, 
	price DOUBLE, 
	split_from_id INTEGER, 
	title_key TEXT NOT NULL, 
	CONSTRAINT uq_hardware_key UNIQUE ("key"), 
	CONSTRAINT fk_hardware_split_from_id FOREIGN KEY(split_from_id) REFERENCES hardware (id), 
	CONSTRAINT uq_hardware_title_key UNIQUE (title_key)
);
INSERT INTO "hardware" VALUES(1,'6352a589bb970a4e84a645eaffe1e05745943a6d4d9d55c7904659b2a1715d41','{"architecture": "x86_64", "cpu_model": "Test CPU", "sockets": 1, "cores": 4}',NULL,NULL,NULL,'test cpu, 4 cores');
INSERT INTO "hardware" VALUES(2,'e1241ab048536a0d146f4cb3a1d8f1265ccc10a4a51ee68011ec403b55ecbdb8','{"gpu_model": "Test GPU"}',NULL,NULL,NULL,'test gpu');
INSERT INTO "hardware" VALUES(3,'a8dec4c0f5a711be0c43aa1b57a9cc1d','{"architecture": "x86_64", "cpu_model": "Test CPU", "sockets": 1, "cores": 4}','Split',NULL,1,'split');
INSERT INTO "hardware" VALUES(4,'d6d13014ef18d45030eec6ac0a66eab592e7f07e1feda93538935b3b434a8de8','{}','Old',NULL,NULL,'old');
CREATE TABLE "imported_files" (
	import_id INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	text_size BIGINT NOT NULL, 
	text_digest TEXT NOT NULL, 
	ends_in_word BOOLEAN NOT NULL, 
	marks BLOB NOT NULL, 
	CONSTRAINT pk_imported_files PRIMARY KEY (import_id, position), 
	CONSTRAINT fk_imported_files_import_id FOREIGN KEY(import_id) REFERENCES imports (id) ON DELETE CASCADE
);
INSERT INTO "imported_files" VALUES(2,0,'a.txt',50,43,'67ce078ee52900274429f512424d476a02cbecd209be88bfb79852269a308310',0,X'7B6E0310573E4E8790755C1601B09F1DD082F340C106FD81A43095C2E0CFC1CA032267BB5C856D0C3F92121853EE73E7');
INSERT INTO "imported_files" VALUES(3,0,'a.txt',100,87,'e8183c8dcb5e66e8a9f9b194b726e5f1c471a36ba1dd100346c5e8cabbd4ccea',0,X'7B6E0310573E4E8790755C1601B09F1DD082F340C106FD81A43095C2E0CFC1CA032267BB5C856D0C3F92121853EE73E7C0BAD78CDA2541F52F53770E614ADED8300241397925FD8002039435057C9A32');
INSERT INTO "imported_files" VALUES(4,0,'node.jsonl',2297,2000,'dddd01922e23b947d1cff433b9a0547f399b31e88433149c6206e76dad60e805',0,X'1DBC670F46940D10C913169567F086185771B6D1826F4B7CE0241F4FE6AC9FE9E064DAF5D770489A8D5FD9F44CF12A06BF54EAF04F02E16C77ADFA6A86CA4F373F56ED5377CD5DD58AA52E8DF648B0400B36B8FEB89243E1EF1085F20DA542F7729357B7F71F68B27F2EA1971D964241C8AE8EA40D07C684ACE00509D7E76005E17895F39534467BA0D436492597C6C2E784D05A3A006FDD60DBC94DFDBE2DAFCD5299176095F922F59D5E126A923C7F90EC6C0B615A3AA82E39351C4DEC4447B8B0E867D6C74D307F14BEE7C302AA1009D40C6F3C51CAE0EFDF46CB17CF2365');
CREATE TABLE imported_nodes (
	project_id INTEGER NOT NULL, 
	node_id TEXT NOT NULL, 
	CONSTRAINT pk_imported_nodes PRIMARY KEY (project_id, node_id), 
	CONSTRAINT fk_imported_nodes_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT fk_imported_nodes_node_id FOREIGN KEY(node_id) REFERENCES nodes (id)
);
INSERT INTO "imported_nodes" VALUES(1,'c01b78dc9ed85927');
CREATE TABLE "imports" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	format TEXT NOT NULL, 
	is_posted BOOLEAN NOT NULL, 
	idempotency_key TEXT, 
	request_digest TEXT, 
	token_id INTEGER NOT NULL, 
	run_id INTEGER, 
	created_at DATETIME NOT NULL, 
	result_count BIGINT NOT NULL, 
	skipped_count BIGINT NOT NULL, 
	skipped JSON NOT NULL, 
	notes JSON NOT NULL, 
	statement JSON, 
	is_unfinished BOOLEAN DEFAULT 0 NOT NULL, 
	project_id INTEGER NOT NULL, has_origins BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT uq_imports_key UNIQUE (idempotency_key), 
	CONSTRAINT fk_imports_token_id FOREIGN KEY(token_id) REFERENCES tokens (id), 
	CONSTRAINT fk_imports_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE SET NULL, 
	CONSTRAINT fk_imports_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "imports" VALUES(1,'posted','posted',1,NULL,NULL,6,4,'2027-01-04 11:34:51.379532',1,0,'[]','[]',NULL,0,2,0);
INSERT INTO "imports" VALUES(2,'a.txt','criterion-bencher',0,NULL,NULL,2,12,'2027-01-04 11:34:52.078305',1,0,'[]','[]','{"hardware": ["d6d13014ef18d45030eec6ac0a66eab592e7f07e1feda93538935b3b434a8de8"], "hardware_ids": [4], "date": "2020-01-01T00:00:00+00:00", "backend": null, "tags": {}}',0,1,0);
INSERT INTO "imports" VALUES(3,'a.txt','criterion-bencher',0,NULL,NULL,2,13,'2027-01-04 11:34:52.111029',1,0,'[]','["Some names come more than once, and are read as repeated runs. If they belong to different targets, import a log that has cargo''s ''Running'' lines: cargo bench 2>&1."]','{"hardware": ["d6d13014ef18d45030eec6ac0a66eab592e7f07e1feda93538935b3b434a8de8"], "hardware_ids": [4], "date": "2020-01-01T00:00:00+00:00", "backend": null, "tags": {}}',0,1,0);
INSERT INTO "imports" VALUES(4,'node.jsonl','benchyard-jsonl',0,NULL,NULL,2,19,'2027-01-04 11:34:52.447414',1,0,'[]','[]','{"hardware": [], "hardware_ids": [], "date": null, "backend": null, "tags": {}}',0,1,1);
CREATE TABLE invitations (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	secret_hash TEXT NOT NULL, 
	project_id INTEGER NOT NULL, 
	token_id INTEGER NOT NULL, 
	user_id INTEGER, 
	name TEXT NOT NULL, 
	email TEXT, 
	role TEXT, 
	is_admin BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT uq_invitations_secret_hash UNIQUE (secret_hash), 
	CONSTRAINT fk_invitations_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT fk_invitations_token_id FOREIGN KEY(token_id) REFERENCES tokens (id), 
	CONSTRAINT fk_invitations_user_id FOREIGN KEY(user_id) REFERENCES users (id)
);
INSERT INTO "invitations" VALUES(1,'a598ea9645802c61b4ab8a9761362dcda3cb38c2ab30d00bf7a2d9f589329e47',1,2,NULL,'Bob',NULL,'viewer',0,'2027-01-04 11:34:51.194571','2027-01-11 11:34:51.193500');
INSERT INTO "invitations" VALUES(2,'547bae7e4575c1db093c59bb2730fbd151b0a9200de4978348d4a5d42b3186da',1,2,NULL,'Cy',NULL,'viewer',0,'2027-01-04 11:34:51.214417','2027-01-11 11:34:51.213968');
CREATE TABLE "jobs" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	workload TEXT NOT NULL, 
	params JSON NOT NULL, 
	backend TEXT NOT NULL, 
	case_key TEXT NOT NULL, 
	target TEXT NOT NULL, 
	target_node_id TEXT, 
	threads_needed BIGINT NOT NULL, 
	memory_needed BIGINT NOT NULL, 
	gpu_memory_needed BIGINT, 
	time_limit_seconds DOUBLE, 
	not_before DATETIME, 
	attempts BIGINT NOT NULL, 
	attempt_token TEXT, 
	lease_expires_at DATETIME, 
	node_id TEXT, 
	device TEXT, 
	hardware_id INTEGER, 
	resolved_params JSON, 
	resolved_backend TEXT, 
	processes_done BIGINT NOT NULL, 
	started_at DATETIME, 
	is_reported BOOLEAN NOT NULL, 
	finished_at DATETIME, 
	error TEXT, 
	log TEXT NOT NULL, 
	peak_memory_bytes BIGINT, 
	environment_id INTEGER, 
	project_id INTEGER NOT NULL, runtime TEXT DEFAULT 'default' NOT NULL, pair_software TEXT, repo_url_key TEXT, base_runtime TEXT, iteration BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT fk_jobs_node_id FOREIGN KEY(node_id) REFERENCES nodes (id), 
	CONSTRAINT fk_jobs_hardware_id FOREIGN KEY(hardware_id) REFERENCES hardware (id), 
	CONSTRAINT fk_jobs_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id), 
	CONSTRAINT fk_jobs_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_jobs_target_node_id FOREIGN KEY(target_node_id) REFERENCES nodes (id), 
	CONSTRAINT fk_jobs_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "jobs" VALUES(1,1,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','auto','35f68c3610e5f14b48f0','node:a28564d14857cbe6','a28564d14857cbe6',1,301572864,NULL,NULL,NULL,1,'ec7ff70f935ae9d64cc32b962bcc1f5b','2027-01-04 11:35:20.992962','a28564d14857cbe6','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','numba',0,'2027-01-04 11:34:50.993046',1,'2027-01-04 11:34:51.001948',NULL,'two
lines',NULL,1,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(2,2,'failed','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','auto','35f68c3610e5f14b48f0','node:a28564d14857cbe6','a28564d14857cbe6',1,301572864,NULL,NULL,NULL,1,'db1fac7e05f3bc7e7af9b82465579851','2027-01-04 11:35:21.057309','a28564d14857cbe6','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','numba',0,'2027-01-04 11:34:51.057378',1,'2027-01-04 11:34:51.064129','It broke.','',NULL,1,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(3,3,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','auto','35f68c3610e5f14b48f0','node:a28564d14857cbe6:cpu','a28564d14857cbe6',1,301572864,NULL,NULL,NULL,1,'fdedb7aef9fec2b1f342e2b212113e41','2027-01-04 11:35:21.138300','a28564d14857cbe6','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','numba',0,'2027-01-04 11:34:51.138370',1,'2027-01-04 11:34:51.145037',NULL,'',NULL,1,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(4,3,'queued','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','auto','35f68c3610e5f14b48f0','node:c5220a12b3881032:cpu','c5220a12b3881032',1,301572864,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,NULL,NULL,'',NULL,NULL,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(5,5,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','auto','dc432fc9b39b702d1a74','node:c7deeed23d58ac0d','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'8ad7543d34317fccf678f678938f6cc2','2027-01-04 11:35:21.474844','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.474919',1,'2027-01-04 11:34:51.481966',NULL,'',NULL,2,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(6,6,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','auto','dc432fc9b39b702d1a74','node:c7deeed23d58ac0d','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'7d8c791eb19a29e8457d3fd441c333fd','2027-01-04 11:35:21.515267','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.515418',1,'2027-01-04 11:34:51.524104',NULL,'',NULL,2,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(7,7,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','auto','dc432fc9b39b702d1a74','node:c7deeed23d58ac0d','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'f54623560bde69e5363ae400165a7b3b','2027-01-04 11:35:21.551673','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.551740',1,'2027-01-04 11:34:51.559828',NULL,'',NULL,2,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(8,8,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','auto','dc432fc9b39b702d1a74','node:c7deeed23d58ac0d','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'afaac1429b55e19e8cafc2dcb2e86444','2027-01-04 11:35:21.581716','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.581778',1,'2027-01-04 11:34:51.587354',NULL,'',NULL,2,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(9,9,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','auto','dc432fc9b39b702d1a74','node:c7deeed23d58ac0d','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'770ef5f982af65a13a41a2080ae04985','2027-01-04 11:35:21.606769','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.606842',1,'2027-01-04 11:34:51.611664',NULL,'',NULL,2,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(10,10,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','auto','dc432fc9b39b702d1a74','node:c7deeed23d58ac0d','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'c8c985014168054b2e8ec627079227d8','2027-01-04 11:35:21.674034','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.674090',1,'2027-01-04 11:34:51.679000',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(11,11,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','numba','a63bed15d8c80da2da01','node:c7deeed23d58ac0d:cpu','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'897283b754e204192c50adeb544ad6ec','2027-01-04 11:35:21.793237','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.793293',1,'2027-01-04 11:34:51.797941',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(12,11,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','numba','a63bed15d8c80da2da01','node:c7deeed23d58ac0d:cpu','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'49462698632acbbfa20daa2baf735da7','2027-01-04 11:35:21.817595','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.817643',1,'2027-01-04 11:34:51.821532',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(13,11,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','numba','a63bed15d8c80da2da01','node:c7deeed23d58ac0d:cpu','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'62b06ab69ba1e9ce4ad050b16bb8f237','2027-01-04 11:35:21.839037','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.839082',1,'2027-01-04 11:34:51.842878',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(14,11,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','numba','a63bed15d8c80da2da01','node:c7deeed23d58ac0d:cpu','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'29669fa09dab1715226057d8031ac3fe','2027-01-04 11:35:21.861189','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.861237',1,'2027-01-04 11:34:51.865267',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(15,11,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','numba','a63bed15d8c80da2da01','node:c7deeed23d58ac0d:cpu','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'fabb692787b198db558c7325ff9b930c','2027-01-04 11:35:21.883461','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.883507',1,'2027-01-04 11:34:51.887575',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(16,11,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["triad"]}','numba','a63bed15d8c80da2da01','node:c7deeed23d58ac0d:cpu','c7deeed23d58ac0d',1,301572864,NULL,NULL,NULL,1,'011720e7136bce85f1b379cf498eb526','2027-01-04 11:35:21.907456','c7deeed23d58ac0d','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["triad"]}','numba',0,'2027-01-04 11:34:51.907507',1,'2027-01-04 11:34:51.913546',NULL,'',NULL,3,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(17,14,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','auto','35f68c3610e5f14b48f0','node:b1caa394f7e34a13','b1caa394f7e34a13',1,301572864,NULL,NULL,NULL,1,'2c1e54db89810cfabaa458650020768f','2027-01-04 11:35:22.147875','b1caa394f7e34a13','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','numba',0,'2027-01-04 11:34:52.147954',1,'2027-01-04 11:34:52.153910',NULL,'',NULL,1,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(18,15,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','auto','35f68c3610e5f14b48f0','node:b1caa394f7e34a13','b1caa394f7e34a13',1,301572864,NULL,NULL,NULL,1,'c249f6bac82cb219f24790db3696ecfb','2027-01-04 11:35:22.184782','b1caa394f7e34a13','cpu',1,'{"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','numba',0,'2027-01-04 11:34:52.184848',1,'2027-01-04 11:34:52.189680',NULL,'',NULL,4,1,'default',NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(19,16,'succeeded','stream','{"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','numba','cf4023e963296d30f9c5','node:b1caa394f7e34a13:cpu','b1caa394f7e34a13',1,301572864,NULL,NULL,NULL,1,'4aeea0e7a962d02c5bcc7fe1e3449ea5','2027-01-04 11:35:22.265761','b1caa394f7e34a13','cpu',1,NULL,NULL,0,'2027-01-04 11:34:52.265817',1,'2027-01-04 11:34:52.271538',NULL,'',NULL,NULL,1,'old','[["stream", "numba", "default"], ["stream", "numba", "old"]]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(21,18,'succeeded','sort','{"kind": "measure", "rev": "0101010101010101010101010101010101010101"}','repository','590f6d2029c40e571b6e','node:623fdbf4996093a8:cpu','623fdbf4996093a8',1,0,NULL,NULL,NULL,1,'fbb54c4685f0a74f61e6478bd9f12d61','2027-01-04 11:35:22.401056','623fdbf4996093a8','cpu',1,NULL,NULL,0,'2027-01-04 11:34:52.401153',1,'2027-01-04 11:34:52.412335',NULL,'',NULL,NULL,1,'default',NULL,'https://example.org/acme/sort','default',0);
CREATE TABLE latest_rows (
	series_id INTEGER NOT NULL, 
	columns_json TEXT, 
	CONSTRAINT pk_latest_rows PRIMARY KEY (series_id), 
	CONSTRAINT fk_latest_rows_series_id FOREIGN KEY(series_id) REFERENCES series (id) ON DELETE CASCADE
);
INSERT INTO "latest_rows" VALUES(1,'["benchyard","stream","copy","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","a28564d14857cbe6","cpu",3,3,1789569706.6666667,"[\"noisy\"]",1,7,2684354560.0,0,536870912,1,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(2,'["benchyard","stream","mul","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","a28564d14857cbe6","cpu",3,3,1789569706.6666667,"[\"noisy\"]",2,8,2684354560.0,33554432,536870912,1,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(3,'["benchyard","stream","add","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","a28564d14857cbe6","cpu",3,3,2684354560.0,"[\"noisy\"]",3,9,4026531840.0,33554432,805306368,1,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(4,'["benchyard","stream","triad","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","a28564d14857cbe6","cpu",3,3,2684354560.0,"[\"noisy\"]",4,10,4026531840.0,67108864,805306368,1,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(5,'["benchyard","stream","dot","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","a28564d14857cbe6","cpu",3,3,1789569706.6666667,"[\"noisy\"]",5,11,2684354560.0,67108864,536870912,1,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(6,'["benchyard","stream","nstream","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","a28564d14857cbe6","cpu",3,3,3579139413.3333335,"[\"noisy\"]",6,12,5368709120.0,100663296,1073741824,1,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(8,'["benchyard","stream","triad","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"triad\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","c7deeed23d58ac0d","cpu",10,10,644384513.477383,"[]",8,19,644384513.477383,67108864,805306368,3,"[1.249729549914556]",null,false,1.249729549914556,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(10,'["benchyard","stream","copy","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","b1caa394f7e34a13","cpu",15,18,1789569706.6666667,"[\"noisy\"]",10,34,2684354560.0,0,536870912,4,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(11,'["benchyard","stream","mul","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","b1caa394f7e34a13","cpu",15,18,1789569706.6666667,"[\"noisy\"]",11,35,2684354560.0,33554432,536870912,4,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(12,'["benchyard","stream","add","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","b1caa394f7e34a13","cpu",15,18,2684354560.0,"[\"noisy\"]",12,36,4026531840.0,33554432,805306368,4,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(13,'["benchyard","stream","triad","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","b1caa394f7e34a13","cpu",15,18,2684354560.0,"[\"noisy\"]",13,37,4026531840.0,67108864,805306368,4,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(14,'["benchyard","stream","dot","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","b1caa394f7e34a13","cpu",15,18,1789569706.6666667,"[\"noisy\"]",14,38,2684354560.0,67108864,536870912,4,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(15,'["benchyard","stream","nstream","bytes","numba","{\"dtype\": \"float64\", \"threads\": 4, \"elements\": 33554432, \"kernels\": [\"copy\", \"mul\", \"add\", \"triad\", \"dot\", \"nstream\"]}","{\"threads\":\"all\",\"repeats\":\"auto\",\"processes\":3,\"budget\":3.0,\"elements\":\"auto\"}","b1caa394f7e34a13","cpu",15,18,3579139413.3333335,"[\"noisy\"]",15,39,5368709120.0,100663296,1073741824,4,"[0.3]",null,false,0.3,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(16,NULL);
INSERT INTO "latest_rows" VALUES(17,NULL);
INSERT INTO "latest_rows" VALUES(18,NULL);
INSERT INTO "latest_rows" VALUES(19,NULL);
INSERT INTO "latest_rows" VALUES(20,NULL);
INSERT INTO "latest_rows" VALUES(21,NULL);
INSERT INTO "latest_rows" VALUES(22,'["repository","sort","sort","seconds","","{}","{\"kind\":\"measure\",\"rev\":\"0101010101010101010101010101010101010101\"}","623fdbf4996093a8","cpu",18,21,1.0,"[]",22,52,null,null,null,null,"[]",null,false,1.0,null,null,null,"default",null]');
INSERT INTO "latest_rows" VALUES(23,'["benchyard","stream","triad","bytes","numba","{\"dtype\":\"float64\",\"threads\":4,\"elements\":100000000,\"kernels\":[\"triad\"]}","{\"threads\":\"all\"}","c01b78dc9ed85927","cpu",19,null,110000000000.00002,"[]",23,53,110000000000.00002,200000000,2400000000,null,"[0.021818181818181816]",null,false,0.021818181818181816,null,null,null,"default","0f98b75201797ff52204100a50a98196bb7de857696c0ef4d1dcbf39ca0b15a3"]');
CREATE TABLE memberships (
	user_id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	role TEXT NOT NULL, 
	CONSTRAINT pk_memberships PRIMARY KEY (user_id, project_id), 
	CONSTRAINT fk_memberships_user_id FOREIGN KEY(user_id) REFERENCES users (id), 
	CONSTRAINT fk_memberships_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "memberships" VALUES(1,1,'submitter');
CREATE TABLE nodes (
	id TEXT NOT NULL, 
	hostname TEXT NOT NULL, 
	version TEXT NOT NULL, 
	hardware_id INTEGER NOT NULL, 
	capacity JSON NOT NULL, 
	backends JSON NOT NULL, 
	packages JSON NOT NULL, 
	labels JSON NOT NULL, 
	duty TEXT NOT NULL, 
	joined_at DATETIME NOT NULL, 
	seen_at DATETIME NOT NULL, 
	holder TEXT, 
	online_until DATETIME NOT NULL, last_project_id BIGINT, rounds JSON, offline_announced_at DATETIME, runtimes JSON DEFAULT '{}' NOT NULL, allowed_repos JSON DEFAULT '[]' NOT NULL, repo_refusal TEXT, kind TEXT DEFAULT 'daemon' NOT NULL, imported_hardware JSON, 
	CONSTRAINT pk_nodes PRIMARY KEY (id), 
	CONSTRAINT fk_nodes_hardware_id FOREIGN KEY(hardware_id) REFERENCES hardware (id)
);
INSERT INTO "nodes" VALUES('a28564d14857cbe6','alpha','0',1,'{"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}','{"stream": ["numba", "numpy"]}','{}','[]','active','2027-01-04 11:34:50.925444','2027-01-04 11:34:50.939872','first','2027-01-04 11:35:20.939873',1,'{"1": [3, 3]}',NULL,'{}','[]',NULL,'daemon',NULL);
INSERT INTO "nodes" VALUES('c5220a12b3881032','bêta ☃','0',3,'{"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}','{"stream": ["numba", "numpy"]}','{}','[]','active','2027-01-04 11:34:50.949833','2027-01-04 11:34:50.955826','first','2027-01-04 11:35:20.955827',NULL,NULL,NULL,'{}','[]',NULL,'daemon',NULL);
INSERT INTO "nodes" VALUES('c7deeed23d58ac0d','slowed','0',1,'{"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}','{"stream": ["numba", "numpy"]}','{}','[]','active','2027-01-04 11:34:51.441222','2027-01-04 11:34:51.451515','first','2027-01-04 11:35:21.451516',1,'{"1": [11, 11]}',NULL,'{}','[]',NULL,'daemon',NULL);
INSERT INTO "nodes" VALUES('b1caa394f7e34a13','upgraded','0',1,'{"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}','{"stream": ["numba", "numpy"]}','{}','[]','active','2027-01-04 11:34:52.122127','2027-01-04 11:34:52.129824','first','2027-01-04 11:35:22.129825',1,'{"1": [16, 16]}',NULL,'{"default": {"environment": {"numpy": "2.5"}, "problem": null, "backend_problems": {}, "workload_problems": {}}, "old": {"environment": {"numpy": "2.4"}, "problem": null, "backend_problems": {}, "workload_problems": {}}}','[]',NULL,'daemon',NULL);
INSERT INTO "nodes" VALUES('623fdbf4996093a8','builder','0',1,'{"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}','{"stream": ["numba", "numpy"]}','{}','[]','active','2027-01-04 11:34:52.285648','2027-01-04 11:34:52.291390','first','2027-01-04 11:35:22.291390',1,'{"1": [18, 18]}',NULL,'{}','["https://example.org/acme/sort"]',NULL,'daemon',NULL);
INSERT INTO "nodes" VALUES('c01b78dc9ed85927','delivered','0',1,'{"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}','{}','{}','[]','active','2027-01-04 11:34:52.452335','2026-03-01 00:00:00.786871',NULL,'1969-12-31 00:00:00.000000',NULL,NULL,NULL,'{}','[]',NULL,'imported','{"architecture": "x86_64", "cpu_model": "Test CPU", "sockets": 1, "cores": 4}');
CREATE TABLE "notes" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	alert_id INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	written_at DATETIME NOT NULL, 
	state TEXT, 
	text TEXT NOT NULL, 
	CONSTRAINT fk_notes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id)
);
INSERT INTO "notes" VALUES(1,1,'BENCHYARD_ADMIN_TOKEN','2027-01-04 11:34:52.018580','acknowledged','On it.');
CREATE TABLE pairs (
	run_id INTEGER NOT NULL, 
	asked_json JSON NOT NULL, 
	resolved_json JSON, 
	device_name TEXT, 
	progress_json JSON, 
	share_done DOUBLE NOT NULL, 
	CONSTRAINT pk_pairs PRIMARY KEY (run_id), 
	CONSTRAINT fk_pairs_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "pairs" VALUES(16,'{"threshold": 0.05, "seconds": 60.0, "rounds": null, "cases": [{"a": {"workload": "stream", "params": {"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}, "backend": "numba", "gpu": null, "runtime": "old"}, "b": {"workload": "stream", "params": {"dtype": "float64", "threads": "all", "repeats": "auto", "processes": 3, "budget": 3.0, "elements": "auto", "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}, "backend": "numba", "gpu": null, "runtime": "default"}}]}','{"threshold": 0.05, "seconds": 60.0, "rounds": null, "cases": [{"a": {"workload": "stream", "params": {"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}, "backend": "numba", "gpu": null, "runtime": "old"}, "b": {"workload": "stream", "params": {"dtype": "float64", "threads": 4, "repeats": "auto", "processes": 3, "budget": 3.0, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}, "backend": "numba", "gpu": null, "runtime": "default"}}]}','upgraded','{"seconds": 4.0, "cases": [{"results": [{"name": "copy", "metric": "bytes", "rounds": [{"a": 1.0, "b": 0.9, "log_speedup": -0.10436051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10636051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10486051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10586051565782628, "samples": 9}]}, {"name": "mul", "metric": "bytes", "rounds": [{"a": 1.0, "b": 0.9, "log_speedup": -0.10436051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10636051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10486051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10586051565782628, "samples": 9}]}, {"name": "add", "metric": "bytes", "rounds": [{"a": 1.0, "b": 0.9, "log_speedup": -0.10436051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10636051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10486051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10586051565782628, "samples": 9}]}, {"name": "triad", "metric": "bytes", "rounds": [{"a": 1.0, "b": 0.9, "log_speedup": -0.10436051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10636051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10486051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10586051565782628, "samples": 9}]}, {"name": "dot", "metric": "bytes", "rounds": [{"a": 1.0, "b": 0.9, "log_speedup": -0.10436051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10636051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10486051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10586051565782628, "samples": 9}]}, {"name": "nstream", "metric": "bytes", "rounds": [{"a": 1.0, "b": 0.9, "log_speedup": -0.10436051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10636051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10486051565782628, "samples": 9}, {"a": 1.0, "b": 0.9, "log_speedup": -0.10586051565782628, "samples": 9}]}], "environments": {"a": {"numpy": "2.4"}, "b": {"numpy": "2.5"}}, "seconds": 0.0, "is_interleaved": true}]}',6.66666666666666657414e-02);
CREATE TABLE posted_forms (
	digest TEXT NOT NULL, 
	posted_at DATETIME NOT NULL, 
	reply BLOB, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_posted_forms PRIMARY KEY (digest)
);
INSERT INTO "posted_forms" VALUES('89c6dd33c44d5b872ee575db6ccce69839eba4ca937fae64a75dddb0c96a147e','2027-01-04 11:34:51.305427',X'E1301221CF1FABB6AAE57F4656EF20D8B72F5237403049F95A0A87A51E82AB83C4E86CFE98819730E9053DBAAA75FC9DDDE932A72A1B52577E0CA3A57F8285C43FEC2F47C0749BA87785136B2AE6752DCAFC750D90C5B6FBF4FEF25DAFFDEA08E9B22545B9391AE55A061548901F599F7AB79842B784EE5BD2C5E86FC67AC5DCB4ED11F287F3E083AE98A8C6D3FE034C682A7B55BB9934FC1FA3F97A1544CDCA4C7B0396DF59BEC9E411BF103EA5BF61C0730DBDA32C130DDD88C5F79A7B8E724B2562462FD8B2E672BFF45CEBE5B3901867C106EE5A543A19D86CBF5C76B1A3F9226154A4F08D8E559665F879F775DA98E034F082BCCD3DBC8CD3BCA42C20F3204A42028B259FC82FA75BEE43FC52C4EE6B5B99995294D14AC7AB8D844ED7CD8421A2CBBF7F6202D27CC05222BBE1DEE858F66B1224CC2AA0E8C8E96CF0DC01819ED3B3C1A368525BA8DA57927DC09ABC2639B5D4E6716408AF642DBF2ED8349212FE807ECFAF46FB3C3881FC999C018E25328EF618F9A9E1AB853F36730E3D6168EB30723A22B1D418D249AA3071526C90260714143201451C4417595C94834C3EF5A9A2EBA73E03B76751A64FB85336C57DC7B1F50C23A82940C76E9CA2B3BEE9D9C501E50B7F062D50B9C2ABA01C9DD750A05C7A9170B22DF157EA45D2DE75B928C1E60464367722C4ACD0E8A83E7F8BB67CA0B093E1ADE3342DE5DBA128C34ABB0F3F4D28EC1F8551D01A13AF55E6D94E1CB65AAC4C20D5451B413F7339065AC16FFE33023201BB370CCE7F516976B0C5B10040447A9E0C15AAA69D13232EF7D3331FB4F2BFA7154B0C9B77DF8CC9298ECA50A6448639E9A749DA1CCC3995CA79A04652483F3995D4E90DA07ECDD3038DD1A1CCEEB570BC0239D35044BAAAA1E60755332B8395743F4AA0B7D808FACA82C9285294312DC5FBBD3453BC8053B56849BD0129A170EF1437E500B35E209366626AFFC75C1222319F8326325D702CC77A682F64F5C17D322879C5FC9C15598E3FBDD46FE9D100EBAE3E2077FFED39A54B69FAAD4C7E3F5F5D9835139F29DC4BAF543C0802B7E2BAEE718CD279FC8A93F915DF7BB3B36C34F36AA93F659078BC3050C8201DC84E0AAF7B1E518B3757D63F841452BF9ED6C61C7FB8067426127BD432B667C5990B2FF432C75FC3B5563B847DC5ECEA9373F5A86F168499BF3E428AAC8334A301B66FA6368115EE35C35C81777273288E0B795F315CA5B709B5816EBF4CA732DC4ADBA57F47F929FD40ED56C15F8008D395465F4CC4EB45A730501ACD3972B2E20E1775348D2B863A17575B103169B0E893E4A19BDA055569D942EFE635244A833E7B0EED85E8FE9FC7ADA0206B39731980EBAC99CFBA1BA8591AEC018F453F7CD5521BF6E7AF8B6BA5854B715F7F40C7EBBF3C9FDF911515BE724608D81F986E982B30668667085B227ABE5048F7717D7BE160D9C4EADED3750D88BD7F81B6F7AC3DEA4F3D0F93ABA692ADBA872E3FDE0CBE989EB9A3C8138BEC26FC4700E4101ACE39DE1C1FC95CAAE54C5FF1C5CE271110C85CDA3A00A899C53A9B5B39E46F04B9494B7B42133C75DB99B48E35ED89ACFAAC4E5885033DF11D0F4328965A9424642AF4E668B2BD4FF01F5E658B781CC9EFE03621B3AD3058AFF96F7CF3CD4F90C4526C0FF19BD87B3631AD92A53467C9BDA7A26F7FF84EFC2724B5ACFAFD469BF52086692FF2AE1F144E59DDBCD78FEFBAEEA57F741327EBCEB1A978D4953CED583CE641B4EF39E111F6A211C87304D41EEBBD54B29C511299CF9042AE13BDE42CFB364C80C6F8BA2F6F25DDF7087A3C2E3C8237D20AE15CC38783F5C0651DEEDE547EAF93EABB7A17DAA80FB96D575378631DEF36C7D903E3FF1A43F42A06FEA750337B64FEA91A9157F2F8D568CAA7677A999DAF912A6A0DEDF6500568FFB218970995F2048C30663D504264E0D86A2561FD89EF832F70F0FED361BE31381751162F029550B5B2E2D47CB209B6941863619DD562AFED5237AF44457002A3EE4F6A909AD5FC822B60455DEB39018F58DF5D05291C136DE02493AA038EA87FE270AF86FC1FF80FDF7FFF64FBC7B99FB1426B39AA6DDA44A452B34D90E606D8D44B8E7DC23262955BD215444FE884B4FFC2F6D0A5D402BBBDD68C991BBF0356F2FCC920AD32A15C30681ED2A2B63D524F64556ADFBB19B41C9647D3AE0449E4B7E9AF3B9F232E5AE403691FB4FD9C5457AA24E261ADBE3134FF35638E10124E723946A6658C898D17B777791B18EA25D5B2036A96427BAE744D1CEDFC4ACEAE2FA71D699D151EFE6187C63AF6FE998200394E0BDC4E86EE65775B6EC2C68CABAD69954FF7','2027-01-04 12:34:51.305427');
CREATE TABLE projects (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	is_public BOOLEAN NOT NULL, 
	default_branch TEXT, 
	is_default_branch_chosen BOOLEAN NOT NULL, 
	repository_url TEXT, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_projects_name UNIQUE (name)
);
INSERT INTO "projects" VALUES(1,'default',0,'main',0,NULL,'2027-01-04 11:34:49.817522');
INSERT INTO "projects" VALUES(2,'other',0,'main',0,NULL,'2027-01-04 11:34:51.360813');
CREATE TABLE repo_jobs (
	job_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	repository_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	task_json JSON NOT NULL, 
	measure_on TEXT, 
	run_ids JSON NOT NULL, 
	last_run_id BIGINT, 
	outcome_json JSON, 
	share_done DOUBLE NOT NULL, 
	CONSTRAINT pk_repo_jobs PRIMARY KEY (job_id), 
	CONSTRAINT fk_repo_jobs_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_repo_jobs_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id), 
	CONSTRAINT fk_repo_jobs_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "repo_jobs" VALUES(21,18,1,'measure','{"kind": "measure", "rev": "0101010101010101010101010101010101010101", "base": null, "runtimes": {"a": "default", "b": "default"}, "benchmarks": [], "limits": {"threshold": 0.02, "seconds": null, "rounds": null}, "profile": false}',NULL,'[]',18,'{"measured": {"skipped": [], "failed": [], "log": "", "revision": {"commit": "0101010101010101010101010101010101010101", "parents": ["0000000000000000000000000000000000000000"], "committed_at": "2024-01-01T00:01:00Z", "subject": "", "label": "0101010"}, "results": []}, "paired": null, "bisection": null, "listed": null, "branch": "main", "default_branch": "main", "ancestors": [], "failure": null, "log": ""}',1.0);
CREATE TABLE repositories (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	url TEXT NOT NULL, 
	url_key TEXT NOT NULL, 
	is_removed BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	project_id INTEGER NOT NULL, 
	CONSTRAINT fk_repositories_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "repositories" VALUES(1,'sort','https://example.org/acme/sort.git','https://example.org/acme/sort',0,'2027-01-04 11:34:52.301641',1);
CREATE TABLE "results" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id INTEGER, 
	run_id INTEGER, 
	import_id INTEGER, 
	environment_id INTEGER, 
	series_id INTEGER, 
	name TEXT NOT NULL, 
	problem_key TEXT NOT NULL, 
	measured_at DATETIME NOT NULL, 
	value DOUBLE NOT NULL, 
	seconds_min DOUBLE, 
	seconds_median DOUBLE, 
	seconds_mean DOUBLE, 
	seconds_max DOUBLE, 
	seconds_estimate DOUBLE, 
	sample_count BIGINT, 
	bytes BIGINT, 
	flops BIGINT, 
	bytes_per_second DOUBLE, 
	flops_per_second DOUBLE, 
	process_medians JSON NOT NULL, 
	spread DOUBLE, 
	valid BOOLEAN NOT NULL, 
	"check" JSON, 
	flags JSON NOT NULL, 
	details JSON NOT NULL, 
	curve JSON, 
	is_repeat BOOLEAN NOT NULL, 
	is_singled_out BOOLEAN NOT NULL, 
	is_excluded BOOLEAN NOT NULL, 
	is_contended BOOLEAN DEFAULT 0 NOT NULL, 
	salt BIGINT DEFAULT '0' NOT NULL, 
	foreign_origin TEXT, 
	project_id BIGINT NOT NULL, 
	is_mainline BOOLEAN NOT NULL, 
	commit_id BIGINT, 
	excluded_by_id BIGINT, 
	joined_from_id BIGINT, 
	ordered_at DATETIME NOT NULL, requested JSON, 
	CONSTRAINT fk_results_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_results_import_id FOREIGN KEY(import_id) REFERENCES imports (id), 
	CONSTRAINT fk_results_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_results_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id), 
	CONSTRAINT fk_results_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "results" VALUES(1,1,1,NULL,1,1,'copy','84488ee526f1a25743f686796b6c651344084f05cab531decd24c69437ab746f','2027-01-04 11:34:50.997548',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,0,2684354560.0,0.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,888165776648728455,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:50.997548',NULL);
INSERT INTO "results" VALUES(2,1,1,NULL,1,2,'mul','da7cb6e031c2c5401f96614860a260c578d75df10f71a29c82b1151baa63d0d2','2027-01-04 11:34:50.997548',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,33554432,2684354560.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,1,1,0,888165776648728455,NULL,1,1,NULL,2,NULL,'2027-01-04 11:34:50.997548',NULL);
INSERT INTO "results" VALUES(3,1,1,NULL,1,3,'add','c84d11e5a1dba588f68d43c54c5bbbf449b593d70f6a50e968c9dd2efa34cebe','2027-01-04 11:34:50.997548',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,33554432,4026531840.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,888165776648728455,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:50.997548',NULL);
INSERT INTO "results" VALUES(4,1,1,NULL,1,4,'triad','ec14e042cf0338e91e418e28447699cf1f5ddfab136c427eca2dfa07d45c611f','2027-01-04 11:34:50.997548',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,67108864,4026531840.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,888165776648728455,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:50.997548',NULL);
INSERT INTO "results" VALUES(5,1,1,NULL,1,5,'dot','87f85256d2ef664045a61eced6bf855673d67959200931eae396a10db69cd052','2027-01-04 11:34:50.997548',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,67108864,2684354560.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,888165776648728455,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:50.997548',NULL);
INSERT INTO "results" VALUES(6,1,1,NULL,1,6,'nstream','3180a7983c8d9247d25f71c23c74c9562b436f5545a85db68f35589a5ef5380e','2027-01-04 11:34:50.997548',3.57913941333333349235e+09,0.2,0.3,0.3,0.4,NULL,3,1073741824,100663296,5368709120.0,503316480.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,888165776648728455,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:50.997548',NULL);
INSERT INTO "results" VALUES(7,3,3,NULL,1,1,'copy','84488ee526f1a25743f686796b6c651344084f05cab531decd24c69437ab746f','2027-01-04 11:34:51.141443',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,0,2684354560.0,0.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,2111921494569684080,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:51.141443',NULL);
INSERT INTO "results" VALUES(8,3,3,NULL,1,2,'mul','da7cb6e031c2c5401f96614860a260c578d75df10f71a29c82b1151baa63d0d2','2027-01-04 11:34:51.141443',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,33554432,2684354560.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,2111921494569684080,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:51.141443',NULL);
INSERT INTO "results" VALUES(9,3,3,NULL,1,3,'add','c84d11e5a1dba588f68d43c54c5bbbf449b593d70f6a50e968c9dd2efa34cebe','2027-01-04 11:34:51.141443',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,33554432,4026531840.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,2111921494569684080,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:51.141443',NULL);
INSERT INTO "results" VALUES(10,3,3,NULL,1,4,'triad','ec14e042cf0338e91e418e28447699cf1f5ddfab136c427eca2dfa07d45c611f','2027-01-04 11:34:51.141443',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,67108864,4026531840.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,2111921494569684080,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:51.141443',NULL);
INSERT INTO "results" VALUES(11,3,3,NULL,1,5,'dot','87f85256d2ef664045a61eced6bf855673d67959200931eae396a10db69cd052','2027-01-04 11:34:51.141443',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,67108864,2684354560.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,2111921494569684080,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:51.141443',NULL);
INSERT INTO "results" VALUES(12,3,3,NULL,1,6,'nstream','3180a7983c8d9247d25f71c23c74c9562b436f5545a85db68f35589a5ef5380e','2027-01-04 11:34:51.141443',3.57913941333333349235e+09,0.2,0.3,0.3,0.4,NULL,3,1073741824,100663296,5368709120.0,503316480.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,2111921494569684080,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:51.141443',NULL);
INSERT INTO "results" VALUES(13,NULL,4,1,NULL,7,'allocations','8b33d7dff513a2fa7e251dd5eaafd4aa5f98857fcd3c68842b4c406b31feffb2','2027-01-04 11:34:51.379532',0.0,NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'[]',NULL,1,NULL,'[]','{}',NULL,0,0,0,0,1923308966754867557,NULL,2,1,1,NULL,NULL,'2027-01-04 11:34:51.384176',NULL);
INSERT INTO "results" VALUES(14,5,5,NULL,2,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-03 23:44:51.421588',8.0303766916921341416e+08,1.00282514621404206245e+00,1.00282514621404206245e+00,1.00282514621404206245e+00,1.00282514621404206245e+00,NULL,1,805306368,67108864,8.0303766916921341416e+08,6.69198057641011178481e+07,'[1.002825146214042]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,2396223284824574255,NULL,1,1,NULL,NULL,NULL,'2027-01-03 23:44:51.421588',NULL);
INSERT INTO "results" VALUES(15,6,6,NULL,2,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-03 23:54:51.421588',8.0869458344589281078e+08,9.95810265685896589538e-01,9.95810265685896589538e-01,9.95810265685896589538e-01,9.95810265685896589538e-01,NULL,1,805306368,67108864,8.0869458344589281078e+08,6.73912152871577292689e+07,'[0.9958102656858966]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,4610687992051228530,NULL,1,1,NULL,NULL,NULL,'2027-01-03 23:54:51.421588',NULL);
INSERT INTO "results" VALUES(16,7,7,NULL,2,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:04:51.421588',8.06951858511401772487e+08,9.97960856655764727562e-01,9.97960856655764727562e-01,9.97960856655764727562e-01,9.97960856655764727562e-01,NULL,1,805306368,67108864,8.06951858511401772487e+08,6.72459882092834860091e+07,'[0.9979608566557647]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,2746691082574943851,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:04:51.421588',NULL);
INSERT INTO "results" VALUES(17,8,8,NULL,2,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:14:51.421588',8.04412255169252157251e+08,1.00111151070238202365e+00,1.00111151070238202365e+00,1.00111151070238202365e+00,1.00111151070238202365e+00,NULL,1,805306368,67108864,8.04412255169252157251e+08,6.7034354597437679768e+07,'[1.001111510702382]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,2164960017059103373,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:14:51.421588',NULL);
INSERT INTO "results" VALUES(18,9,9,NULL,2,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:24:51.421588',8.07769294287023067492e+08,9.96950953317435772937e-01,9.96950953317435772937e-01,9.96950953317435772937e-01,9.96950953317435772937e-01,NULL,1,805306368,67108864,8.07769294287023067492e+08,6.73141078572519272566e+07,'[0.9969509533174358]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,4580488810937400869,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:24:51.421588',NULL);
INSERT INTO "results" VALUES(19,10,10,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:51.421588',644384513.477383,1.24972954991455598161e+00,1.24972954991455598161e+00,1.24972954991455598161e+00,1.24972954991455598161e+00,NULL,1,805306368,67108864,644384513.477383,5.36987094564485847956e+07,'[1.249729549914556]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,962907388548506330,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:51.421588',NULL);
INSERT INTO "results" VALUES(20,11,11,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:52.421588',6.43898941114776730528e+08,1.25067198682728064618e+00,1.25067198682728064618e+00,1.25067198682728064618e+00,1.25067198682728064618e+00,NULL,1,805306368,67108864,6.43898941114776730528e+08,5.36582450928980633601e+07,'[1.2506719868272806]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,1,0,0,0,3103336107546422485,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:52.421588',NULL);
INSERT INTO "results" VALUES(21,12,11,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:53.421588',6.45855404158724546439e+08,1.24688337794273373937e+00,1.24688337794273373937e+00,1.24688337794273373937e+00,1.24688337794273373937e+00,NULL,1,805306368,67108864,6.45855404158724546439e+08,5.3821283679893709719e+07,'[1.2468833779427337]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,1,0,0,0,3480562731316658800,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:53.421588',NULL);
INSERT INTO "results" VALUES(22,13,11,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:54.421588',6.4678509195643866061e+08,1.24509110988327753588e+00,1.24509110988327753588e+00,1.24509110988327753588e+00,1.24509110988327753588e+00,NULL,1,805306368,67108864,6.4678509195643866061e+08,5.38987576630365625022e+07,'[1.2450911098832775]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,1,0,0,0,2053806961670931477,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:54.421588',NULL);
INSERT INTO "results" VALUES(23,14,11,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:55.421588',6.43870578563596606238e+08,1.2507270790296842744e+00,1.2507270790296842744e+00,1.2507270790296842744e+00,1.2507270790296842744e+00,NULL,1,805306368,67108864,6.43870578563596606238e+08,5.36558815469663813717e+07,'[1.2507270790296843]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,1,0,0,0,1878768549927983129,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:55.421588',NULL);
INSERT INTO "results" VALUES(24,15,11,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:56.421588',6.42331108849690794954e+08,1.25372468638825695919e+00,1.25372468638825695919e+00,1.25372468638825695919e+00,1.25372468638825695919e+00,NULL,1,805306368,67108864,6.42331108849690794954e+08,5.35275924041409045459e+07,'[1.253724686388257]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,1,0,0,0,1219322587401848239,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:56.421588',NULL);
INSERT INTO "results" VALUES(25,16,11,NULL,3,8,'triad','c7bee5f138e5a0595d64eab411365b0f8e105b3b743a544e81981f86730d8f81','2027-01-04 00:34:57.421588',6.45497970388190627118e+08,1.24757381888544682801e+00,1.24757381888544682801e+00,1.24757381888544682801e+00,1.24757381888544682801e+00,NULL,1,805306368,67108864,6.45497970388190627118e+08,5.37914975323492139565e+07,'[1.2475738188854468]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,1,0,0,0,3794129426428349972,NULL,1,1,NULL,NULL,NULL,'2027-01-04 00:34:57.421588',NULL);
INSERT INTO "results" VALUES(26,NULL,12,2,NULL,9,'sort','d9de9c27ba7251e6731f013f74ee6b86bc566032188075a781c565336cb8816e','2020-01-01 00:00:00.000000',1.23400000000000017075e-06,NULL,1.23400000000000017075e-06,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,1,NULL,'[]','{"deviation":"56 ns"}',NULL,0,0,0,0,2974775222056475584,NULL,1,1,NULL,NULL,NULL,'2020-01-01 00:00:00.000000',NULL);
INSERT INTO "results" VALUES(27,NULL,13,3,NULL,9,'sort','d9de9c27ba7251e6731f013f74ee6b86bc566032188075a781c565336cb8816e','2020-01-01 00:00:00.000000',1.23400000000000017075e-06,NULL,1.23400000000000017075e-06,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,1,NULL,'[]','{"deviation":"56 ns"}',NULL,0,0,0,0,143529643116252655,NULL,1,1,NULL,NULL,NULL,'2020-01-01 00:00:00.000000',NULL);
INSERT INTO "results" VALUES(28,17,14,NULL,1,10,'copy','84488ee526f1a25743f686796b6c651344084f05cab531decd24c69437ab746f','2027-01-04 11:34:52.150869',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,0,2684354560.0,0.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,1427997734826726203,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.150869',NULL);
INSERT INTO "results" VALUES(29,17,14,NULL,1,11,'mul','da7cb6e031c2c5401f96614860a260c578d75df10f71a29c82b1151baa63d0d2','2027-01-04 11:34:52.150869',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,33554432,2684354560.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,1427997734826726203,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.150869',NULL);
INSERT INTO "results" VALUES(30,17,14,NULL,1,12,'add','c84d11e5a1dba588f68d43c54c5bbbf449b593d70f6a50e968c9dd2efa34cebe','2027-01-04 11:34:52.150869',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,33554432,4026531840.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,1427997734826726203,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.150869',NULL);
INSERT INTO "results" VALUES(31,17,14,NULL,1,13,'triad','ec14e042cf0338e91e418e28447699cf1f5ddfab136c427eca2dfa07d45c611f','2027-01-04 11:34:52.150869',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,67108864,4026531840.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,1427997734826726203,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.150869',NULL);
INSERT INTO "results" VALUES(32,17,14,NULL,1,14,'dot','87f85256d2ef664045a61eced6bf855673d67959200931eae396a10db69cd052','2027-01-04 11:34:52.150869',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,67108864,2684354560.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,1427997734826726203,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.150869',NULL);
INSERT INTO "results" VALUES(33,17,14,NULL,1,15,'nstream','3180a7983c8d9247d25f71c23c74c9562b436f5545a85db68f35589a5ef5380e','2027-01-04 11:34:52.150869',3.57913941333333349235e+09,0.2,0.3,0.3,0.4,NULL,3,1073741824,100663296,5368709120.0,503316480.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,1427997734826726203,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.150869',NULL);
INSERT INTO "results" VALUES(34,18,15,NULL,4,10,'copy','84488ee526f1a25743f686796b6c651344084f05cab531decd24c69437ab746f','2027-01-04 11:34:52.187165',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,0,2684354560.0,0.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,3764826164534330131,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.187165',NULL);
INSERT INTO "results" VALUES(35,18,15,NULL,4,11,'mul','da7cb6e031c2c5401f96614860a260c578d75df10f71a29c82b1151baa63d0d2','2027-01-04 11:34:52.187165',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,33554432,2684354560.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,3764826164534330131,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.187165',NULL);
INSERT INTO "results" VALUES(36,18,15,NULL,4,12,'add','c84d11e5a1dba588f68d43c54c5bbbf449b593d70f6a50e968c9dd2efa34cebe','2027-01-04 11:34:52.187165',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,33554432,4026531840.0,167772160.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,3764826164534330131,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.187165',NULL);
INSERT INTO "results" VALUES(37,18,15,NULL,4,13,'triad','ec14e042cf0338e91e418e28447699cf1f5ddfab136c427eca2dfa07d45c611f','2027-01-04 11:34:52.187165',2684354560.0,0.2,0.3,0.3,0.4,NULL,3,805306368,67108864,4026531840.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,3764826164534330131,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.187165',NULL);
INSERT INTO "results" VALUES(38,18,15,NULL,4,14,'dot','87f85256d2ef664045a61eced6bf855673d67959200931eae396a10db69cd052','2027-01-04 11:34:52.187165',1.78956970666666674617e+09,0.2,0.3,0.3,0.4,NULL,3,536870912,67108864,2684354560.0,335544320.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,3764826164534330131,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.187165',NULL);
INSERT INTO "results" VALUES(39,18,15,NULL,4,15,'nstream','3180a7983c8d9247d25f71c23c74c9562b436f5545a85db68f35589a5ef5380e','2027-01-04 11:34:52.187165',3.57913941333333349235e+09,0.2,0.3,0.3,0.4,NULL,3,1073741824,100663296,5368709120.0,503316480.0,'[0.3]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','["noisy"]','{}',NULL,0,0,0,0,3764826164534330131,NULL,1,1,NULL,NULL,NULL,'2027-01-04 11:34:52.187165',NULL);
INSERT INTO "results" VALUES(40,NULL,16,NULL,1,16,'copy','84488ee526f1a25743f686796b6c651344084f05cab531decd24c69437ab746f','2027-01-04 11:34:52.268464',536870912.0,1.0,1.0,1.0,1.0,NULL,4,536870912,0,536870912.0,0.0,'[1.0,1.0,1.0,1.0]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"A"}',NULL,1,0,0,0,3991516131612885248,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(41,NULL,16,NULL,1,17,'mul','da7cb6e031c2c5401f96614860a260c578d75df10f71a29c82b1151baa63d0d2','2027-01-04 11:34:52.268464',536870912.0,1.0,1.0,1.0,1.0,NULL,4,536870912,33554432,536870912.0,33554432.0,'[1.0,1.0,1.0,1.0]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"A"}',NULL,1,0,0,0,3991516131612885248,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(42,NULL,16,NULL,1,18,'add','c84d11e5a1dba588f68d43c54c5bbbf449b593d70f6a50e968c9dd2efa34cebe','2027-01-04 11:34:52.268464',805306368.0,1.0,1.0,1.0,1.0,NULL,4,805306368,33554432,805306368.0,33554432.0,'[1.0,1.0,1.0,1.0]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"A"}',NULL,1,0,0,0,3991516131612885248,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(43,NULL,16,NULL,1,19,'triad','ec14e042cf0338e91e418e28447699cf1f5ddfab136c427eca2dfa07d45c611f','2027-01-04 11:34:52.268464',805306368.0,1.0,1.0,1.0,1.0,NULL,4,805306368,67108864,805306368.0,67108864.0,'[1.0,1.0,1.0,1.0]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"A"}',NULL,1,0,0,0,3991516131612885248,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(44,NULL,16,NULL,1,20,'dot','87f85256d2ef664045a61eced6bf855673d67959200931eae396a10db69cd052','2027-01-04 11:34:52.268464',536870912.0,1.0,1.0,1.0,1.0,NULL,4,536870912,67108864,536870912.0,67108864.0,'[1.0,1.0,1.0,1.0]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"A"}',NULL,1,0,0,0,3991516131612885248,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(45,NULL,16,NULL,1,21,'nstream','3180a7983c8d9247d25f71c23c74c9562b436f5545a85db68f35589a5ef5380e','2027-01-04 11:34:52.268464',1073741824.0,1.0,1.0,1.0,1.0,NULL,4,1073741824,100663296,1073741824.0,100663296.0,'[1.0,1.0,1.0,1.0]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"A"}',NULL,1,0,0,0,3991516131612885248,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(46,NULL,16,NULL,4,10,'copy','84488ee526f1a25743f686796b6c651344084f05cab531decd24c69437ab746f','2027-01-04 11:34:52.268464',4.83183820799999952334e+08,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,NULL,4,536870912,0,4.83183820799999952334e+08,0.0,'[1.1111111111111112,1.1111111111111112,1.1111111111111112,1.1111111111111112]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"B"}',NULL,1,0,0,0,2463782168352423548,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(47,NULL,16,NULL,4,11,'mul','da7cb6e031c2c5401f96614860a260c578d75df10f71a29c82b1151baa63d0d2','2027-01-04 11:34:52.268464',4.83183820799999952334e+08,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,NULL,4,536870912,33554432,4.83183820799999952334e+08,3.01989887999999970192e+07,'[1.1111111111111112,1.1111111111111112,1.1111111111111112,1.1111111111111112]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"B"}',NULL,1,0,0,0,2463782168352423548,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(48,NULL,16,NULL,4,12,'add','c84d11e5a1dba588f68d43c54c5bbbf449b593d70f6a50e968c9dd2efa34cebe','2027-01-04 11:34:52.268464',7.2477573119999992848e+08,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,NULL,4,805306368,33554432,7.2477573119999992848e+08,3.01989887999999970192e+07,'[1.1111111111111112,1.1111111111111112,1.1111111111111112,1.1111111111111112]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"B"}',NULL,1,0,0,0,2463782168352423548,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(49,NULL,16,NULL,4,13,'triad','ec14e042cf0338e91e418e28447699cf1f5ddfab136c427eca2dfa07d45c611f','2027-01-04 11:34:52.268464',7.2477573119999992848e+08,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,NULL,4,805306368,67108864,7.2477573119999992848e+08,6.03979775999999940385e+07,'[1.1111111111111112,1.1111111111111112,1.1111111111111112,1.1111111111111112]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"B"}',NULL,1,0,0,0,2463782168352423548,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(50,NULL,16,NULL,4,14,'dot','87f85256d2ef664045a61eced6bf855673d67959200931eae396a10db69cd052','2027-01-04 11:34:52.268464',4.83183820799999952334e+08,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,NULL,4,536870912,67108864,4.83183820799999952334e+08,6.03979775999999940385e+07,'[1.1111111111111112,1.1111111111111112,1.1111111111111112,1.1111111111111112]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"B"}',NULL,1,0,0,0,2463782168352423548,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(51,NULL,16,NULL,4,15,'nstream','3180a7983c8d9247d25f71c23c74c9562b436f5545a85db68f35589a5ef5380e','2027-01-04 11:34:52.268464',9.66367641599999904668e+08,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,1.11111111111111116045e+00,NULL,4,1073741824,100663296,9.66367641599999904668e+08,9.05969663999999910621e+07,'[1.1111111111111112,1.1111111111111112,1.1111111111111112,1.1111111111111112]',0.0,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{"side":"B"}',NULL,1,0,0,0,2463782168352423548,NULL,1,0,NULL,NULL,NULL,'2027-01-04 11:34:52.268464',NULL);
INSERT INTO "results" VALUES(52,21,18,NULL,NULL,22,'sort','c5839c18b98df45fdadaa0c57b251c35d4b13a86b5a0b8730f6d384ee3ae6499','2027-01-04 11:34:52.406254',1.0,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,1,NULL,'[]','{}',NULL,0,0,0,0,2197827179889786950,NULL,1,1,3,NULL,NULL,'2024-01-01 00:01:00.000000',NULL);
INSERT INTO "results" VALUES(53,NULL,19,4,NULL,23,'triad','0f98b75201797ff52204100a50a98196bb7de857696c0ef4d1dcbf39ca0b15a3','2026-03-01 00:00:00.786871',1.10000000000000015256e+11,2.18181818181818164281e-02,2.18181818181818164281e-02,2.18181818181818164281e-02,2.18181818181818164281e-02,NULL,3,2400000000,200000000,1.10000000000000015256e+11,9.1666666666666679385e+09,'[0.021818181818181816]',NULL,1,'{"error":0.0,"tolerance":1e-9,"problem":null}','[]','{}',NULL,0,0,0,0,3585677601487006776,'9b7ce94791a246e6963d1a501e57dd57',1,1,NULL,NULL,NULL,'2026-03-01 00:00:00.786871','{"threads":"all"}');
CREATE TABLE run_nodes (
	run_id INTEGER NOT NULL, 
	node_id TEXT NOT NULL, 
	facts JSON NOT NULL, 
	burn_in_seconds DOUBLE NOT NULL, 
	last_measured_at DATETIME, 
	CONSTRAINT pk_run_nodes PRIMARY KEY (run_id, node_id), 
	CONSTRAINT fk_run_nodes_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "run_nodes" VALUES(19,'c01b78dc9ed85927','{"record": {"hostname": "delivered", "version": "0", "hardware": {"architecture": "x86_64", "cpu_model": "Test CPU", "cpu_signature": null, "sockets": 1, "cores": 4, "gpu_model": null}, "capacity": {"threads": 4, "memory_bytes": 17179869184, "last_level_cache_bytes": 33554432, "level1_cache_bytes": null, "level2_cache_bytes": null, "blas_threads": null, "machine_memory_bytes": null, "numa_nodes": null}, "gpus": []}, "failures": []}',0.0,NULL);
CREATE TABLE run_tags (
	run_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	CONSTRAINT pk_run_tags PRIMARY KEY (run_id, "key"), 
	CONSTRAINT fk_run_tags_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "run_tags" VALUES(1,'bios','2.1',0);
INSERT INTO "run_tags" VALUES(4,'commit','b',0);
INSERT INTO "run_tags" VALUES(4,'branch','main',1);
INSERT INTO "run_tags" VALUES(18,'commit','0101010101010101010101010101010101010101',0);
INSERT INTO "run_tags" VALUES(18,'branch','main',1);
CREATE TABLE run_terms (
	run_id INTEGER NOT NULL, 
	terms JSON NOT NULL, 
	import_id INTEGER, 
	CONSTRAINT pk_run_terms PRIMARY KEY (run_id), 
	CONSTRAINT fk_run_terms_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_run_terms_import_id FOREIGN KEY(import_id) REFERENCES imports (id) ON DELETE SET NULL
);
INSERT INTO "run_terms" VALUES(19,'{"suite": {"description": null, "cases": [{"workload": "stream", "params": {"kernels": ["triad"], "elements": 100000000}, "backend": "auto", "expect": {"triad": ">= 100 GB/s"}}]}, "references": {}}',4);
CREATE TABLE "runs" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	schedule_id INTEGER, 
	is_excluded BOOLEAN NOT NULL, 
	token_id INTEGER, 
	idempotency_key TEXT, 
	request_digest TEXT, 
	created_at DATETIME NOT NULL, 
	project_id INTEGER NOT NULL, 
	branch TEXT, 
	commit_id INTEGER, 
	excluded_by_id INTEGER, imported_author TEXT, 
	CONSTRAINT fk_runs_token_id FOREIGN KEY(token_id) REFERENCES tokens (id), 
	CONSTRAINT fk_runs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE SET NULL, 
	CONSTRAINT uq_runs_token_id_idempotency_key UNIQUE (token_id, idempotency_key), 
	CONSTRAINT fk_runs_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT fk_runs_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_runs_excluded_by_id FOREIGN KEY(excluded_by_id) REFERENCES tokens (id)
);
INSERT INTO "runs" VALUES(1,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:50.972554',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(2,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.044144',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(3,'own suite','schedule',1,0,2,NULL,NULL,'2027-01-04 11:34:51.127173',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(4,'posted','import',NULL,0,6,NULL,NULL,'2027-01-04 11:34:51.380447',2,'main',1,NULL,NULL);
INSERT INTO "runs" VALUES(5,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.461309',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(6,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.497193',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(7,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.539221',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(8,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.572194',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(9,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.597505',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(10,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:51.665288',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(11,'Reruns of job 10','confirmation',NULL,0,NULL,NULL,NULL,'2027-01-04 11:34:51.783623',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(12,'a.txt','import',NULL,0,2,NULL,NULL,'2027-01-04 11:34:52.080659',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(13,'a.txt','import',NULL,0,2,NULL,NULL,'2027-01-04 11:34:52.112086',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(14,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:52.137892',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(15,'stream','user',NULL,0,2,NULL,NULL,'2027-01-04 11:34:52.175720',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(16,'Pair for the check of run 15','paired',NULL,0,2,NULL,NULL,'2027-01-04 11:34:52.241836',1,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(18,'sort at 0101010','schedule',1,0,2,NULL,NULL,'2027-01-04 11:34:52.382172',1,'main',3,NULL,NULL);
INSERT INTO "runs" VALUES(19,'delivery','import',NULL,0,2,NULL,NULL,'2026-03-01 00:00:00.786871',1,NULL,NULL,NULL,NULL);
CREATE TABLE samples (
	result_id INTEGER NOT NULL, 
	process BIGINT NOT NULL, 
	packed_seconds BLOB NOT NULL, 
	metric TEXT NOT NULL, 
	first_pass DOUBLE, 
	calls_per_sample BIGINT, 
	clock TEXT, 
	stop_reason TEXT, 
	CONSTRAINT pk_samples PRIMARY KEY (result_id, process), 
	CONSTRAINT fk_samples_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "samples" VALUES(1,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(2,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(3,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(4,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(5,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(6,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(7,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(8,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(9,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(10,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(11,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(12,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(13,0,X'0000000000000000','count:lower',NULL,NULL,NULL,NULL);
INSERT INTO "samples" VALUES(14,0,X'1B886961920BF03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(15,0,X'3D8B847DADDDEF3F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(16,0,X'F6C9409B4BEFEF3F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(17,0,X'AADAE1808D04F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(18,0,X'71DC86AF05E7EF3F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(19,0,X'24A59B69E4FEF33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(20,0,X'EB2417A1C002F43F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(21,0,X'710A23FC3BF3F33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(22,0,X'06D3D7A7E4EBF33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(23,0,X'3377CA65FA02F43F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(24,0,X'529BE39D410FF43F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(25,0,X'5557F7F60FF6F33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(28,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(29,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(30,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(31,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(32,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(33,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(34,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(35,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(36,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(37,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(38,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(39,0,X'9A9999999999D93F9A9999999999C93F333333333333D33F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(40,0,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(40,1,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(40,2,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(40,3,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(41,0,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(41,1,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(41,2,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(41,3,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(42,0,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(42,1,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(42,2,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(42,3,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(43,0,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(43,1,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(43,2,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(43,3,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(44,0,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(44,1,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(44,2,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(44,3,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(45,0,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(45,1,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(45,2,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(45,3,X'000000000000F03F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(46,0,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(46,1,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(46,2,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(46,3,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(47,0,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(47,1,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(47,2,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(47,3,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(48,0,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(48,1,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(48,2,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(48,3,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(49,0,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(49,1,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(49,2,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(49,3,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(50,0,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(50,1,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(50,2,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(50,3,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(51,0,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(51,1,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(51,2,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(51,3,X'721CC7711CC7F13F','seconds',9.0,1,'test','repeats');
INSERT INTO "samples" VALUES(53,0,X'571678658157963F571678658157963F571678658157963F','seconds',9.0,1,'test','repeats');
CREATE TABLE saved_charts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dashboard_id INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	title TEXT NOT NULL, 
	address TEXT NOT NULL, 
	figure TEXT, 
	CONSTRAINT fk_saved_charts_dashboard_id FOREIGN KEY(dashboard_id) REFERENCES dashboards (id) ON DELETE CASCADE
);
INSERT INTO "saved_charts" VALUES(1,1,1,'stream copy on alpha','/series/1?days=30',NULL);
INSERT INTO "saved_charts" VALUES(2,1,2,'Compare','/compare?by=node',NULL);
CREATE TABLE "schedules" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	time_zone TEXT NOT NULL, 
	request JSON NOT NULL, 
	target TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	next_at DATETIME, 
	fired_at DATETIME, 
	note TEXT, 
	project_id INTEGER NOT NULL, 
	token_id INTEGER, 
	CONSTRAINT fk_schedules_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT fk_schedules_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "schedules" VALUES(1,'own suite','0 3 * * *','UTC','{"on": "all", "tags": {}, "name": null, "time_limit_seconds": null, "workload": null, "suite": "own", "cases": null, "params": {}, "backend": "auto"}','all:any','2027-01-04 11:34:51.114615','2027-01-06 03:00:00.000000','2027-01-05 11:34:51.119747',NULL,1,2);
CREATE TABLE "series" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	node_id TEXT, 
	hardware_id INTEGER NOT NULL, 
	device TEXT NOT NULL, 
	workload TEXT NOT NULL, 
	name TEXT NOT NULL, 
	backend TEXT NOT NULL, 
	params JSON NOT NULL, 
	metric TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	latest_result_id BIGINT, 
	latest_non_repeat_id BIGINT, 
	latest_clean_id BIGINT, 
	project_id INTEGER NOT NULL, 
	archived_at DATETIME, 
	joined_to_id BIGINT, quiet_through_id BIGINT, runtime TEXT DEFAULT 'default' NOT NULL, 
	CONSTRAINT fk_series_node_id FOREIGN KEY(node_id) REFERENCES nodes (id), 
	CONSTRAINT fk_series_hardware_id FOREIGN KEY(hardware_id) REFERENCES hardware (id), 
	CONSTRAINT fk_series_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "series" VALUES(1,'1e29f17a0b33653e08bac1e0c50124d6f63d1d39c8bb49fef487db4eaa7d7bd8','benchyard','a28564d14857cbe6',1,'cpu','stream','copy','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',2,7,7,7,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(2,'fdd3ded18b931a2874a6b805e25558a92a7781b8b35bd67a49fd9899be17c394','benchyard','a28564d14857cbe6',1,'cpu','stream','mul','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,8,8,8,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(3,'1f13ebb01021d2c6bc52fdfe6ef8a22288387d45ac57614861ea9b767b2b1500','benchyard','a28564d14857cbe6',1,'cpu','stream','add','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',2,9,9,9,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(4,'0a1149998b726b525cdf7b052fa0ff6e6f3d7f7ad6f543488a56c4c396f758c9','benchyard','a28564d14857cbe6',1,'cpu','stream','triad','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',2,10,10,10,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(5,'756eb9442da4292394e6d0c980bd69d5339c677ccfebfe6e88fa63b3762bf0a3','benchyard','a28564d14857cbe6',1,'cpu','stream','dot','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',2,11,11,11,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(6,'6711d9225feb3c90007cc9fd2c2164362980bd03afa4931e40ff0b145f8e38d3','benchyard','a28564d14857cbe6',1,'cpu','stream','nstream','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',2,12,12,12,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(7,'49447179597c14f5960c9b1fffd2b137 allocations','posted',NULL,4,'','posted','allocations','','{}','count:lower',1,13,13,13,2,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(8,'7883462a597f39487e930fc5bc649f1388586b2040b349d8c7b3a763ad5a2941','benchyard','c7deeed23d58ac0d',1,'cpu','stream','triad','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["triad"]}','bytes',12,25,19,19,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(9,'6e732a0ab771c6f73d81e41df1a954e3 sort','criterion',NULL,4,'','criterion','sort','','{}','seconds',2,27,27,27,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(10,'1e29f17a0b33653e08bac1e0c50124d6f63d1d39c8bb49fef487db4eaa7d7bd8','benchyard','b1caa394f7e34a13',1,'cpu','stream','copy','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,34,34,34,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(11,'fdd3ded18b931a2874a6b805e25558a92a7781b8b35bd67a49fd9899be17c394','benchyard','b1caa394f7e34a13',1,'cpu','stream','mul','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,35,35,35,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(12,'1f13ebb01021d2c6bc52fdfe6ef8a22288387d45ac57614861ea9b767b2b1500','benchyard','b1caa394f7e34a13',1,'cpu','stream','add','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,36,36,36,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(13,'0a1149998b726b525cdf7b052fa0ff6e6f3d7f7ad6f543488a56c4c396f758c9','benchyard','b1caa394f7e34a13',1,'cpu','stream','triad','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,37,37,37,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(14,'756eb9442da4292394e6d0c980bd69d5339c677ccfebfe6e88fa63b3762bf0a3','benchyard','b1caa394f7e34a13',1,'cpu','stream','dot','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,38,38,38,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(15,'6711d9225feb3c90007cc9fd2c2164362980bd03afa4931e40ff0b145f8e38d3','benchyard','b1caa394f7e34a13',1,'cpu','stream','nstream','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',3,39,39,39,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(16,'a1bc2e2615dc96c0e43b5a75bfd2256f5aa9a922969116d6b462c8a1dca4b6f3','benchyard','b1caa394f7e34a13',1,'cpu','stream','copy','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',1,NULL,NULL,NULL,1,NULL,NULL,NULL,'old');
INSERT INTO "series" VALUES(17,'06d220915b3446fd3840610068f0a59f594d21c0e870e739bb9f66db292676d8','benchyard','b1caa394f7e34a13',1,'cpu','stream','mul','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',1,NULL,NULL,NULL,1,NULL,NULL,NULL,'old');
INSERT INTO "series" VALUES(18,'7c362ac6483358f1b6884cc06ec2a92f8e1a49c41998dfbd98742ea1ffb928a2','benchyard','b1caa394f7e34a13',1,'cpu','stream','add','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',1,NULL,NULL,NULL,1,NULL,NULL,NULL,'old');
INSERT INTO "series" VALUES(19,'33f1198d2f486c2e1a7330fd487a03ab88645ab686848e0af2945ecbf4da23ed','benchyard','b1caa394f7e34a13',1,'cpu','stream','triad','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',1,NULL,NULL,NULL,1,NULL,NULL,NULL,'old');
INSERT INTO "series" VALUES(20,'c221950f56433b15fe71a571f47a39b0ba0ba76fbef77748dcc5aa0f53b62a68','benchyard','b1caa394f7e34a13',1,'cpu','stream','dot','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',1,NULL,NULL,NULL,1,NULL,NULL,NULL,'old');
INSERT INTO "series" VALUES(21,'1d494699bdc26750ddeff4b79aafe538f840dea1e8258eaf9c8e5a00679c27eb','benchyard','b1caa394f7e34a13',1,'cpu','stream','nstream','numba','{"dtype": "float64", "threads": 4, "elements": 33554432, "kernels": ["copy", "mul", "add", "triad", "dot", "nstream"]}','bytes',1,NULL,NULL,NULL,1,NULL,NULL,NULL,'old');
INSERT INTO "series" VALUES(22,'4c6a589b7b886de947d4394e2f6b43b6d274134b48e472c70c2126a52db04cf3','repository','623fdbf4996093a8',1,'cpu','sort','sort','','{}','seconds',1,52,52,52,1,NULL,NULL,NULL,'default');
INSERT INTO "series" VALUES(23,'6ffa5d01e4cf1c10a6080845f400c160bcb9b8499d658623d1abba6ee588ef36','benchyard','c01b78dc9ed85927',1,'cpu','stream','triad','numba','{"dtype":"float64","threads":4,"elements":100000000,"kernels":["triad"]}','bytes',1,53,53,53,1,NULL,NULL,NULL,'default');
CREATE TABLE shared_results (
	import_id INTEGER NOT NULL, 
	result_id INTEGER NOT NULL, 
	CONSTRAINT pk_shared_results PRIMARY KEY (import_id, result_id), 
	CONSTRAINT fk_shared_results_import_id FOREIGN KEY(import_id) REFERENCES imports (id) ON DELETE CASCADE, 
	CONSTRAINT fk_shared_results_result_id FOREIGN KEY(result_id) REFERENCES results (id) ON DELETE CASCADE
);
INSERT INTO "shared_results" VALUES(3,26);
CREATE TABLE subscriptions (
	destination_id INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	CONSTRAINT pk_subscriptions PRIMARY KEY (destination_id, event), 
	CONSTRAINT fk_subscriptions_destination_id FOREIGN KEY(destination_id) REFERENCES webhooks (id) ON DELETE CASCADE
);
INSERT INTO "subscriptions" VALUES(1,'regression','2027-01-04 11:34:51.433463');
INSERT INTO "subscriptions" VALUES(1,'node_slow','2027-01-04 11:34:51.433468');
CREATE TABLE "suites" (
	name TEXT NOT NULL, 
	definition JSON NOT NULL, 
	jobs BIGINT NOT NULL, 
	saved_at DATETIME NOT NULL, 
	project_id INTEGER NOT NULL, toml TEXT, 
	CONSTRAINT pk_suites PRIMARY KEY (project_id, name), 
	CONSTRAINT fk_suites_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "suites" VALUES('own','{"description": null, "cases": [{"workload": "stream", "params": {}, "backend": "auto"}]}',1,'2027-01-04 11:34:51.102950',1,NULL);
CREATE TABLE "tokens" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	secret_hash TEXT NOT NULL, 
	node_id TEXT, 
	setting TEXT, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	expires_at DATETIME, 
	user_id INTEGER, 
	project_id INTEGER, 
	is_for_browsers BOOLEAN NOT NULL, 
	CONSTRAINT fk_tokens_user_id FOREIGN KEY(user_id) REFERENCES users (id), 
	CONSTRAINT fk_tokens_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT fk_tokens_node_id FOREIGN KEY(node_id) REFERENCES nodes (id), 
	CONSTRAINT uq_tokens_secret_hash UNIQUE (secret_hash)
);
INSERT INTO "tokens" VALUES(1,'BENCHYARD_JOIN_TOKEN','node','5b9785a4a6c0911eb6e00022ed11f8ff27fa378b38546360e6c6876e1427c6c1',NULL,'BENCHYARD_JOIN_TOKEN','2027-01-04 11:34:50.061933',NULL,NULL,NULL,NULL,0);
INSERT INTO "tokens" VALUES(2,'BENCHYARD_ADMIN_TOKEN','admin','b98c9b93bcac5ddbf030a130b46430d0cac4e591c55b0c65072eebb9c4739985',NULL,'BENCHYARD_ADMIN_TOKEN','2027-01-04 11:34:50.064674',NULL,NULL,NULL,NULL,0);
INSERT INTO "tokens" VALUES(3,'alpha','node','6cb5ebe440001386729fb1535cad7998952b1280739912331937e90d04911087','a28564d14857cbe6',NULL,'2027-01-04 11:34:50.934020',NULL,NULL,NULL,NULL,0);
INSERT INTO "tokens" VALUES(4,'bêta ☃','node','cf66da2b8e0ae963910c41f8350e1b5862488925a2dfdd96d89d58023f94e422','c5220a12b3881032',NULL,'2027-01-04 11:34:50.951769',NULL,NULL,NULL,NULL,0);
INSERT INTO "tokens" VALUES(5,'browser','admin','a8d24208bf32c5fc608d0cd01ee51098745b76e78fbe55085f3d49280306adac',NULL,NULL,'2027-01-04 11:34:51.348320',NULL,NULL,1,NULL,1);
INSERT INTO "tokens" VALUES(6,'admin token','admin','adaf3449925784218d31ed10ed0e6c2c7b37ed46e84b7653c020cd020dc0db63',NULL,NULL,'2027-01-04 11:34:51.367336',NULL,NULL,NULL,2,0);
INSERT INTO "tokens" VALUES(7,'slowed','node','57d3c33ade43cfd5948e04c61326c4bbde2d36168ca55970fdd8ca48551563ed','c7deeed23d58ac0d',NULL,'2027-01-04 11:34:51.444821',NULL,NULL,NULL,NULL,0);
INSERT INTO "tokens" VALUES(8,'upgraded','node','91a7da43906e8804f41804b685126ce1f6cc272d41b239eaeb37cb54e45572c4','b1caa394f7e34a13',NULL,'2027-01-04 11:34:52.124481',NULL,NULL,NULL,NULL,0);
INSERT INTO "tokens" VALUES(9,'builder','node','7ed3075aa6fb47da337d57ef7911452701efa3692a247fa1c4e229a2a4b0b4f8','623fdbf4996093a8',NULL,'2027-01-04 11:34:52.287528',NULL,NULL,NULL,NULL,0);
CREATE TABLE "users" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	email TEXT, 
	is_admin BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	removed_at DATETIME, 
	is_verified BOOLEAN NOT NULL, 
	oidc_issuer TEXT, 
	oidc_subject TEXT, 
	CONSTRAINT uq_users_oidc_issuer_oidc_subject UNIQUE (oidc_issuer, oidc_subject)
);
INSERT INTO "users" VALUES(1,'Ann',NULL,0,'2027-01-04 11:34:51.335873',NULL,1,NULL,NULL);
CREATE TABLE "webhooks" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	url TEXT NOT NULL, 
	format TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	site TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	project_id INTEGER NOT NULL, service TEXT DEFAULT 'Webhook' NOT NULL, origin TEXT, allows_private_network BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT fk_webhooks_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "webhooks" VALUES(1,'127.0.0.1','http://127.0.0.1:0/','json','whsec_3QLqH2tgIZ7WT5Ose2dxKRj2JRe1N2J1X4YibhpK8gM=','http://testserver','2027-01-04 11:34:51.431074',1,'Webhook',NULL,1);
CREATE INDEX ix_analyses_series_id_revision ON analyses (series_id, revision);
CREATE INDEX ix_changes_alert_id_verdict ON changes (alert_id, verdict);
CREATE INDEX ix_changes_series_id ON changes (series_id);
CREATE INDEX ix_changes_job_id ON changes (job_id);
CREATE INDEX ix_changes_run_id ON changes (run_id);
CREATE INDEX ix_notes_alert_id ON notes (alert_id);
CREATE INDEX ix_shared_results_result_id ON shared_results (result_id);
CREATE INDEX ix_imported_files_text_digest ON imported_files (text_digest);
CREATE INDEX ix_imported_files_text_size ON imported_files (text_size);
CREATE INDEX ix_run_tags_key_value_run_id ON run_tags ("key", value, run_id);
CREATE INDEX ix_alerts_began_by ON alerts (began_by);
CREATE INDEX ix_alerts_project_id_id ON alerts (project_id, id);
CREATE INDEX ix_jobs_state_run_id_id ON jobs (state, run_id, id);
CREATE INDEX ix_jobs_run_id ON jobs (run_id);
CREATE INDEX ix_jobs_project_id_id ON jobs (project_id, id);
CREATE INDEX ix_imports_is_unfinished ON imports (is_unfinished) WHERE is_unfinished = 1;
CREATE INDEX ix_imports_run_id ON imports (run_id);
CREATE INDEX ix_imports_project_id_is_posted_id ON imports (project_id, is_posted, id);
CREATE INDEX ix_runs_schedule_id ON runs (schedule_id);
CREATE INDEX ix_runs_created_at ON runs (created_at);
CREATE INDEX ix_runs_commit_id ON runs (commit_id);
CREATE INDEX ix_runs_project_id_id ON runs (project_id, id);
CREATE INDEX ix_series_node_id ON series (node_id) WHERE node_id IS NOT NULL;
CREATE INDEX ix_series_project_id_id ON series (project_id, id);
CREATE UNIQUE INDEX ix_series_key_project_id ON series ("key", project_id) WHERE node_id IS NULL;
CREATE UNIQUE INDEX ix_series_key_node_id_hardware_id_device_project_id ON series ("key", node_id, hardware_id, device, project_id) WHERE node_id IS NOT NULL;
CREATE INDEX ix_results_import_id_id ON results (import_id, id);
CREATE INDEX ix_results_series_id ON results (series_id) WHERE is_excluded = 1;
CREATE INDEX ix_results_foreign_origin ON results (foreign_origin) WHERE foreign_origin IS NOT NULL;
CREATE INDEX ix_results_project_id_id ON results (project_id, id);
CREATE INDEX ix_jobs_state_project_id_run_id_id ON jobs (state, project_id, run_id, id);
CREATE INDEX ix_jobs_node_id_project_id_id ON jobs (node_id, project_id, id);
CREATE INDEX ix_jobs_case_key_state_project_id_id ON jobs (case_key, state, project_id, id);
CREATE INDEX ix_runs_project_id_branch_id ON runs (project_id, branch, id);
CREATE INDEX ix_deliveries_due_at ON deliveries (due_at);
CREATE INDEX ix_deliveries_webhook_id ON deliveries (webhook_id);
CREATE UNIQUE INDEX ix_deliveries_run_id_webhook_id ON deliveries (run_id, webhook_id);
CREATE INDEX ix_jobs_state_finished_at ON jobs (state, finished_at);
CREATE INDEX ix_commits_project_id_ordered_at ON commits (project_id, ordered_at);
CREATE INDEX ix_alerts_first_commit_id ON alerts (first_commit_id);
CREATE INDEX ix_series_joined_to_id ON series (joined_to_id) WHERE joined_to_id IS NOT NULL;
CREATE INDEX ix_results_history ON results (series_id, is_mainline, ordered_at, measured_at, id, value, valid, is_excluded, is_contended, run_id);
CREATE INDEX ix_results_run_id_series_id ON results (run_id, series_id);
CREATE INDEX ix_follow_ups_run_id ON follow_ups (run_id);
CREATE INDEX ix_changes_watched_job_id ON changes (watched_job_id);
CREATE INDEX ix_changes_verdict ON changes (verdict) WHERE software IS NOT NULL AND pair IS NULL;
CREATE INDEX ix_confirmations_run_id ON confirmations (run_id);
CREATE INDEX ix_repositories_url_key ON repositories (url_key);
CREATE INDEX ix_repo_jobs_run_id ON repo_jobs (run_id);
CREATE UNIQUE INDEX ix_results_job_id_problem_key ON results (job_id, problem_key) WHERE job_id IS NOT NULL;
CREATE INDEX ix_changes_bisection_run_id ON changes (bisection_run_id);
CREATE INDEX ix_run_terms_import_id ON run_terms (import_id);
CREATE INDEX ix_imported_nodes_node_id ON imported_nodes (node_id);
CREATE INDEX ix_saved_charts_dashboard_id ON saved_charts (dashboard_id);
CREATE INDEX ix_posted_forms_expires_at ON posted_forms (expires_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',1);
INSERT INTO "sqlite_sequence" VALUES('environments',4);
INSERT INTO "sqlite_sequence" VALUES('notes',1);
INSERT INTO "sqlite_sequence" VALUES('hardware',4);
INSERT INTO "sqlite_sequence" VALUES('projects',2);
INSERT INTO "sqlite_sequence" VALUES('alerts',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',21);
INSERT INTO "sqlite_sequence" VALUES('webhooks',1);
INSERT INTO "sqlite_sequence" VALUES('imports',4);
INSERT INTO "sqlite_sequence" VALUES('runs',19);
INSERT INTO "sqlite_sequence" VALUES('schedules',1);
INSERT INTO "sqlite_sequence" VALUES('series',23);
INSERT INTO "sqlite_sequence" VALUES('results',53);
INSERT INTO "sqlite_sequence" VALUES('deliveries',1);
INSERT INTO "sqlite_sequence" VALUES('tokens',9);
INSERT INTO "sqlite_sequence" VALUES('users',1);
INSERT INTO "sqlite_sequence" VALUES('dashboards',1);
INSERT INTO "sqlite_sequence" VALUES('saved_charts',2);
INSERT INTO "sqlite_sequence" VALUES('invitations',3);
INSERT INTO "sqlite_sequence" VALUES('commits',4);
INSERT INTO "sqlite_sequence" VALUES('repositories',1);
COMMIT;
