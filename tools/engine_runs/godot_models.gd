# Draws the glTF files of job.json, and saves each picture as MODEL-EYE.png. See godot.py.
extends SceneTree


func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
	var view := SubViewport.new()
	view.size = Vector2i(job.size[0], job.size[1])
	view.own_world_3d = true
	view.transparent_bg = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	var camera := Camera3D.new()
	camera.environment = Environment.new()
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color(0.7, 0.7, 0.7)
	var sun := DirectionalLight3D.new()
	sun.basis = Basis.looking_at(-_vector(job.to_sun))
	view.add_child(camera)
	view.add_child(sun)
	for index in job.models.size():
		var document := GLTFDocument.new()
		var state := GLTFState.new()
		if document.append_from_file(job.models[index].file, state) != OK:
			push_error("%s does not load" % job.models[index].file)
			break
		for texture in state.get_images():  # the editor gives a PNG mips, and a game that loads one must do so itself
			var image: Image = texture.get_image()
			if not image.has_mipmaps() and not image.is_compressed():
				image.generate_mipmaps()
				texture.set_image(image)
		var model := document.generate_scene(state)
		view.add_child(model)
		var eyes: Array = job.models[index].eyes
		for number in eyes.size():
			var eye: Dictionary = eyes[number]
			camera.set_perspective(eye.fov, eye.near, eye.far)
			camera.transform = Transform3D(Basis(), _vector(eye.position)).looking_at(_vector(eye.target))
			camera.current = true
			await RenderingServer.frame_post_draw
			await RenderingServer.frame_post_draw
			view.get_texture().get_image().save_png("res://%d-%d.png" % [index, number])
		model.visible = false  # not freed, since a shader goes with its last material and is slow to compile again
	printerr("DRAWN")
	quit()


func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
