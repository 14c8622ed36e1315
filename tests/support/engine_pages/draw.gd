# Draws each case of cases.json with StandardMaterial3D, and saves it as INDEX.png. See engines.py.
extends SceneTree

const CHANNELS := {"r": 0, "g": 1, "b": 2, "a": 3}


func _initialize() -> void:
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://cases.json"))
	var stage: Dictionary = job.stage
	var view := SubViewport.new()
	view.size = Vector2i(stage.side, stage.side)
	view.own_world_3d = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	var camera := Camera3D.new()
	camera.fov = stage.fov
	camera.position.z = stage.distance
	camera.environment = _environment(stage)
	var sun := DirectionalLight3D.new()
	sun.light_energy = stage.sun
	sun.basis = Basis.looking_at(-Vector3(stage.to_sun[0], stage.to_sun[1], stage.to_sun[2]))
	var quad := MeshInstance3D.new()
	quad.mesh = QuadMesh.new()
	for node in [camera, sun, quad]:
		view.add_child(node)
	var materials := []  # kept, since a shader goes with its last material and is slow to compile again
	for index in job.cases.size():
		printerr("CASE ", index)
		var case: Dictionary = job.cases[index]
		quad.material_override = _material(case)
		quad.rotation_degrees.y = stage.tilt if "displacement" in case.maps else 0.0
		if quad.material_override:
			materials.append(quad.material_override)
			await RenderingServer.frame_post_draw
			await RenderingServer.frame_post_draw
			view.get_texture().get_image().save_png("res://%d.png" % index)
	printerr("CASE ", job.cases.size())
	quit()


func _environment(stage: Dictionary) -> Environment:
	var environment := Environment.new()
	environment.background_mode = Environment.BG_COLOR
	environment.background_color = Color(stage.background)
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = Color.WHITE
	environment.ambient_light_energy = stage.ambient
	environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	return environment


# A project loads DDS and KTX2 files as they are, and imports a PNG with mips.
func _texture(file: String) -> Texture2D:
	var path := ProjectSettings.globalize_path("res://" + file)
	if not file.ends_with(".png"):
		return load(path)
	var image := Image.load_from_file(path)
	image.generate_mipmaps()
	return ImageTexture.create_from_image(image)


func _material(case: Dictionary) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = Color(case.color)
	material.roughness = case.roughness
	material.metallic = case.metallic
	material.uv1_scale = Vector3.ONE * case.repeat
	material.alpha_scissor_threshold = case.cutoff
	material.transparency = {
		"opaque": BaseMaterial3D.TRANSPARENCY_DISABLED,
		"scissor": BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR,
		"blend": BaseMaterial3D.TRANSPARENCY_ALPHA,
	}[case.alpha]
	for slot in case.maps:
		var texture := _texture(case.maps[slot])
		var channel: int = CHANNELS[case.channels.get(slot, "r")]
		if not texture:
			return null
		match slot:
			"base-color":
				material.albedo_texture = texture
			"normal":
				material.normal_enabled = true
				material.normal_texture = texture
			"roughness":
				material.roughness_texture = texture
				material.roughness_texture_channel = channel as BaseMaterial3D.TextureChannel
			"metallic":
				material.metallic_texture = texture
				material.metallic_texture_channel = channel as BaseMaterial3D.TextureChannel
			"occlusion":
				material.ao_enabled = true
				material.ao_texture = texture
				material.ao_texture_channel = channel as BaseMaterial3D.TextureChannel
			"emission":
				material.emission_enabled = true
				material.emission_texture = texture
			"displacement":
				material.heightmap_enabled = true
				material.heightmap_flip_texture = true  # so that 0 shifts nothing, whatever the scale
				material.heightmap_scale = -100.0 * case.height
				material.heightmap_texture = texture
			_:
				push_error("StandardMaterial3D has no %s map" % slot)
				return null
	return material
